PYTHON ?= python3

.PHONY: run test

run: .venv/.installed
	.venv/bin/nanometrologia serve

test: .venv/.installed-test
	.venv/bin/python -m pytest --numprocesses 2 --dist loadfile

.venv/bin/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | .venv/bin/python
	.venv/bin/python -m pip install --editable .
	touch $@

.venv/.installed-test: pyproject.toml | .venv/bin/python
	.venv/bin/python -m pip install --editable ".[test]"
	touch $@ .venv/.installed
