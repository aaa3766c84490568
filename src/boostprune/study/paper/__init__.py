"""The tables, tests and figures of an experiment that lists `metrics`."""
