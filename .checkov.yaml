# Each exception stands in template.yaml, beside its resource and with its reason.
file: [template.yaml]
framework: [cloudformation]
skip-download: true
quiet: true
compact: true
