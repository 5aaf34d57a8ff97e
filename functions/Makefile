# SAM's own Python builder ships no bytecode, so each cold start would compile our code anew.
# As in layers/Makefile, this file's own place leads to the checkout's tools.
build-%:
	$(MAKE) -C "$$(dirname "$(strip $(MAKEFILE_LIST))")/.." layer LAYER=code
