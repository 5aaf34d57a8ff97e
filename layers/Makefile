# `sam build` runs these in a scratch copy of this folder, but reads this file where it stands.
# That is how we find the checkout, whose Makefile has the tools.
IN_CHECKOUT := $(MAKE) -C "$$(dirname "$(strip $(MAKEFILE_LIST))")/.."

.PHONY: build-LibrariesLayer build-MediaLayer

build-LibrariesLayer:
	$(IN_CHECKOUT) layer LAYER=libraries

build-MediaLayer:
	$(IN_CHECKOUT) layer LAYER=media
