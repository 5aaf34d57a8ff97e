# Each target installs what it needs into .tools/ and .venv/, without root.
# Written for GNU make 3.81, which is what macOS has.

UV_VERSION := 0.13.15
SAM_VERSION := 1.170.0
CHECKOV_VERSION := 3.4.5
CFN_LINT_VERSION := 1.58.0

UV := .tools/uv-$(UV_VERSION)/bin/uv
RUN := $(UV) run --no-sync
WITH_SAM := $(UV) tool run --from aws-sam-cli==$(SAM_VERSION)
SAM := $(WITH_SAM) sam
# SAM's wheel holds the Lambda runtime interface emulator.
FIND_EMULATOR := $(WITH_SAM) python -c \
	'import samcli; print(samcli.__path__[0] + "/local/rapid/aws-lambda-rie-x86_64")'

export UV_CACHE_DIR ?= $(CURDIR)/.tools/uv-cache
export UV_PYTHON_INSTALL_DIR ?= $(CURDIR)/.tools/uv-python
export UV_TOOL_DIR ?= $(CURDIR)/.tools/uv-tools
export SAM_CLI_TELEMETRY := 0
# Many containers set this. Each test worker would then compile the tests and pytest's plugins anew.
unexport PYTHONDONTWRITEBYTECODE
# A distribution builds its Python with optimisations, and pyenv by default does not. That makes the
# tests a fifth quicker, so the system's is used where it is of a version that we test.
PYTHON ?= $(shell /usr/bin/python3 -c \
	'import sys; (3, 11) <= sys.version_info[:2] <= (3, 13) and print(sys.executable)' 2>/dev/null)
ifneq ($(PYTHON),)
export UV_PYTHON := $(PYTHON)
endif

.PHONY: help demo quick test lint build package bench lock layer packages

help: ## List these targets. PYTHON=3.13 picks the interpreter for any of them
	@awk -F ':.*## ' '/^[a-z]+:.*## / {printf "make %-7s %s\n", $$1, $$2}' Makefile

demo: packages ## Run the bot on this machine, with a chat page to try it in
	$(RUN) clipferry local $(ARGS)

# A new test in one of these folders is quick unless tests/conftest.py finds that it needs a server.
# The single files are the pure ones in folders whose other tests start servers or programs.
QUICK_TESTS := tests/domain tests/simulation tests/steps/ports \
	tests/project --ignore tests/project/test_sam_local.py \
	tests/adapters/test_formats.py tests/adapters/telegram/test_updates.py \
	tests/adapters/ytdlp/test_errors.py tests/adapters/ytdlp/test_fallbacks.py \
	tests/steps/shared \
	tests/ops/test_cookie_files.py tests/ops/test_id_lists.py tests/ops/test_template.py

quick: packages ## Run the pure and in-memory tests, which start no server, ffmpeg or yt-dlp
	$(RUN) pytest -n 2 --dist worksteal -m "not server" $(QUICK_TESTS) $(ARGS)

# The end-to-end tests mostly wait, so two cores keep three workers busy. Each file stays with one
# worker, so that its slow fixtures are made once.
test: packages ## Run the tests. ARGS="-k order" goes to pytest
	$(RUN) python -m clipferry_ops.programs
	$(RUN) pytest -n 3 --dist loadfile --no-loadscope-reorder $(ARGS)

lint: packages ## Check style, formatting, types and the direction of imports
	$(RUN) ruff check
	$(RUN) ruff format --check
	$(RUN) mypy functions infra scripts $(wildcard bench)
	$(RUN) lint-imports

# Validation needs no account. SAM checks one region, and cfn-lint all, since their types differ.
build: packages ## Build for Lambda, then check that the result fits and delivers a video
	$(SAM) validate --lint --region us-east-1
	$(UV) tool run cfn-lint==$(CFN_LINT_VERSION) template.yaml --regions ALL_REGIONS
	$(UV) tool run checkov==$(CHECKOV_VERSION) --config-file .checkov.yaml
	$(SAM) build
	$(RUN) python -m scripts.check_size
	$(RUN) python -m scripts.check_layers
	LAMBDA_EMULATOR="$$($(FIND_EMULATOR))" $(RUN) pytest tests/built/test_functions.py $(ARGS)

package: packages ## Install a wheel outside the checkout, and deliver a video with it
	$(RUN) pytest tests/built/test_package.py $(ARGS)

bench: packages ## Measure speed on the local stack
	$(RUN) python -m bench $(ARGS)

# The first step runs outside the project, whose old pins may contradict a changed requirement.
lock: $(UV) ## Pin the newest allowed versions, for the tests and the layers alike
	$(UV) run --no-project python -m scripts.lock_packages
	$(UV) run python -m scripts.lock_programs

# For the makefiles in layers/ and functions/. SAM sets ARTIFACTS_DIR.
layer: packages
	$(RUN) python -m scripts.build_layer $(LAYER) "$$ARTIFACTS_DIR"

packages: $(UV)
	$(UV) sync

$(UV):
	sh scripts/install_uv.sh $(UV_VERSION) .tools/uv-$(UV_VERSION)
