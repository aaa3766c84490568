"""From a config to jobs: what each depends on, how they are batched, and how one runs."""
