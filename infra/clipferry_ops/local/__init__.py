"""The stack of `template.yaml`, run on one machine with no AWS account."""
