PYTHON ?= python3
export PATH := $(CURDIR)/.venv/bin:$(PATH)

.PHONY: run install test lint bench

run: install
	snakemake --cores 8 --resources gpu=1

install: .venv/installed

.venv/installed: pyproject.toml envs/requirements.txt
	test -x .venv/bin/pip || $(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet --constraint envs/requirements.txt --editable ".[dev]"
	touch $@

test: install
	OMP_NUM_THREADS=1 pytest --numprocesses 2 --dist loadgroup

lint: install
	ruff check
	ruff format --check
	mypy
	snakefmt --check Snakefile workflow/rules
	snakemake --lint
