"""The pool, voting, seeds and files: what every other layer shares."""
