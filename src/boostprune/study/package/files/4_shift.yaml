title: Pruning for data that shifts
files:
  shift:
    about: Each way to choose members, on tables. Errors are averaged over the target domains, and intervals are over the pools' seeds.
    row: dataset, pool, method, k and λ
    columns: &means
      <<: &choice
        pool: &pool string | Whether the members are `networks` or `trees`.
        method: &method string | How members are chosen. `plain` is pruning with λ = 0, `uniform` keeps all, and `tep_` and a distance is topology-aware pruning (TEP). `tep_paper` follows the paper's text and `tep_code` its code. `oracle` uses the target's labels.
        combination: &combination string | Whether the members' `probabilities` or their `weights` are averaged.
        weight: &weight number | λ | The weight of the penalty on members that behave alike. Empty for a method without one.
        source: &source string | The one domain on which the pool was trained.
        error: &error number | % | The error on the target domain.
        balanced_error: &balanced number | % | `error`, with each class counting equally.
      k: number | members | How many members are kept, on average.
      vs_plain: number | percentage points | `error` less that of `plain` on the same pool. Below 0 is better.
      vs_uniform: number | percentage points | `error` less that of all members.
      n: &pools integer | pools | The number of independent pools behind the interval.
  shift_by_domain:
    about: The same for each target domain, at the default k and λ.
    row: dataset, pool, method and domain
    columns: *means
  shift_relaxation:
    about: The paper's relaxation against the exact optimum.
    row: dataset, pool and method
    columns:
      pool: *pool
      method: *method
      bound_below: number | % | How far the relaxation's bound is below the optimum, on average.
      rounding_above: number | % | How far the rounded subset's cost is above it.
      rounding_optimal: number | % | The runs in which the rounded subset is optimal.
  shift_distances:
    pattern: shift(_images(_single)?)?_distances
    about: The paper's claim that Fisher's distance beats ℓ2, MMD and earth mover's, for networks at the default k and λ.
    row: dataset and other distance
    columns:
      against: string | The other distance.
      difference: number | percentage points | TEP's target error with Fisher's distance less that with the other. Below 0, Fisher's is better.
      n: *pools
      outcome: string | `better` or `worse` if the interval has a width and excludes 0, and otherwise `not shown`.
      verdict: string | On all three distances together. It is `holds`, `partly`, `not shown` or `fails`.
  shift_images:
    pattern: shift_images(_single)?
    about: Each way to choose members, on images. Domains count equally, and intervals are over the pools. In a file with `_single`, a pool trains on one domain.
    row: dataset, method, combination and λ
    columns: *means
  shift_images_by_domain:
    pattern: shift_images(_single)?_by_domain
    about: The same for each target domain, or for each single source.
    row: dataset, method, combination, λ and domain
    columns: *means
  shift_images_runs:
    pattern: shift_images(_single)?_runs
    about: Every choice from every pool of image networks.
    row: pool, target, method, combination and λ
    columns:
      <<: *choice
      members: &members string | The members kept, counted from 0 and separated by spaces. Empty for a mean over random subsets.
  shift_images_members:
    pattern: shift_images(_single)?_members
    about: How each network was trained, and its errors.
    row: pool, target and member
    columns:
      source: *source
      member: &member integer | index from 0 | The member of the pool.
      steps: integer | steps | The length of its training.
      batch: integer | images | The images from each source domain in a step.
      learning_rate: number | rate | Adam's learning rate.
      weight_decay: number | rate | The weight decay.
      dropout: number | probability | The dropout.
      augmented: boolean | Whether the images were augmented.
      schedule: string | How the learning rate changes during training.
      source_error: number | % | The error on the sources' held-out images.
      error: *error
      balanced_error: *balanced
      source_disagreement: number | % | The held-out images on which two members of the pool differ, as a mean over the pairs.
      disagreement: number | % | The target rows on which two members answer differently, as a mean over the pairs.
  shift_images_removals:
    pattern: shift_images(_single)?_removals
    about: The target accuracy gained by removing one member (the paper's Figure 1).
    row: dataset and combination
    columns:
      combination: *combination
      best: number | percentage points | The best removal's gain, picked and scored on the same images.
      best_on_other_images: &confirmed number | percentage points | The best removal's gain, picked on half of the images and scored on the other half.
      tep: number | percentage points | The gain of the removal that TEP picks.
      plain: number | percentage points | The gain of the one that λ = 0 picks.
      random: number | percentage points | The mean gain of any removal.
      tep_finds: number | % | The cases in which TEP picks a best removal.
      chance_finds: number | % | The cases in which chance would.
      n: *pools
  shift_images_removals_runs:
    pattern: shift_images(_single)?_removals_runs
    about: Every such removal.
    row: pool, target, combination and member
    columns:
      source: *source
      combination: *combination
      member: *member
      gain: number | percentage points | The target accuracy without the member less that with it.
      removed_by_tep: boolean | Whether TEP removes this one.
      removed_by_plain: boolean | Whether λ = 0 does.
      best_on_other_images: *confirmed
  shift_images_lemma:
    pattern: shift_images(_single)?_lemma
    about: Whether the chosen members are less similar than their pool (the paper's Lemma 4.1).
    row: dataset, method and λ
    columns:
      method: *method
      weight: *weight
      change: number | similarity W | The chosen members' mean similarity less the pool's.
      n: *pools
      held: integer | cases | Those in which the change is below 0.
      cases: integer | cases | The number of cases, each of which is one pool on one target.
  shift_splits:
    pattern: shift/(networks|trees)/[^/]+
    per_dataset: true
    about: Every choice from every pool of one benchmark on tables.
    row: target domain, seed, method, k and λ
    columns:
      <<: *choice
      members: *members
      objective: number | g̃ + λ zᵀWz | The proven least cost.
      relaxation: number | g̃ + λ zᵀWz | The relaxation's lower bound on it, at the default k and λ.
      rounded: number | g̃ + λ zᵀWz | The cost of the subset that the paper's rounding gives.
