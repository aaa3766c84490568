"""The guide to a run: what each file and column holds, as a Data Package and as a page."""
