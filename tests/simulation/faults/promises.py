"""How a check says that a promise has been broken."""


class Broken(AssertionError):
    def __init__(self, promise, detail):
        super().__init__(f"{promise}: {detail}")
        self.promise = promise


def require(condition, promise, detail):
    if not condition:
        raise Broken(promise, detail)
