"""What the build needs to know about Lambda's runtime."""

PYTHON_VERSION = "3.13"
# Makes uv choose wheels for Amazon Linux 2023, whatever the host is.
UV_TARGET = (
    f"--python-version={PYTHON_VERSION}",
    "--python-platform=x86_64-manylinux_2_34",
    "--only-binary=:all:",
)
