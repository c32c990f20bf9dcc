PYTHON ?= python3
export PATH := $(CURDIR)/.venv/bin:$(PATH)

.PHONY: run install develop test lint bench

run: install
	snakemake --cores 8 --resources gpu=1

install: .venv/installed

# Also the tools for tests, linting and benchmarks, some of which have no wheel for Linux on ARM.
develop: .venv/installed-dev

.venv/installed: pyproject.toml envs/requirements.txt
	test -x .venv/bin/pip || $(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet --constraint envs/requirements.txt --editable .
	touch $@

.venv/installed-dev: .venv/installed
	.venv/bin/pip install --quiet --constraint envs/requirements.txt --editable ".[dev]"
	touch $@

test: develop
	OMP_NUM_THREADS=1 pytest --numprocesses 2 --dist loadgroup

lint: develop
	ruff check
	ruff format --check
	mypy
	snakefmt --check Snakefile workflow/rules
	snakemake --lint

# STUDIES names folders of real studies to time as well.
bench: develop
	for script in training stgpm "kriging --large" trends readings granules hydrographs simulate \
			"water_table --large" update page; do \
		set -- $$script; python benchmarks/$$1.py $$2 || exit; done
	python benchmarks/workflow.py demo $(STUDIES) reconstruct-1x reconstruct-10x forecast-1x forecast-10x
