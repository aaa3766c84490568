"""From a config to jobs: what each depends on, how they are batched, and what is out of date."""
