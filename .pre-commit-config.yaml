# The checks of .ci/run: the quick one on each commit, the slow ones on each push.
default_install_hook_types: [pre-commit, pre-push]

repos:
  - repo: local
    hooks:
      - id: lint
        name: make lint
        entry: make lint
        language: system
        pass_filenames: false
        stages: [pre-commit]
      - id: test
        name: make test
        entry: make test
        language: system
        pass_filenames: false
        stages: [pre-push]
      - id: build
        name: make build
        entry: make build
        language: system
        pass_filenames: false
        stages: [pre-push]
