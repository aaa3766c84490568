# Martínez-Muñoz, Hernández-Lobato and Suárez (2009), as Section 4.2.1 of the thesis reports them.
experiments:
  bagging:
    repeats: 2
    ensemble: bagging
    vote: majority
    first: 101
    ks: [21]  # about 20, and odd so that two classes cannot tie
    methods:
      [early_stopping, reduce_error, complementarity, margin_distance, orientation, boosting_order,
       kappa, improved_kappa]
    metrics: [error]
    claims:
      - statement: About 20 trees ordered by accuracy or margin beat all 101
        better: [reduce_error, complementarity, margin_distance, orientation, boosting_order]
        than: [full]
      - statement: So do those ordered by kappa
        better: [kappa, improved_kappa]
        than: [full]
      - statement: Margin distance does best
        better: [margin_distance]
        than: [reduce_error, complementarity, orientation, boosting_order, kappa, improved_kappa]
      - statement: Orientation and boosting-based ordering come next
        better: [orientation, boosting_order]
        than: [reduce_error, complementarity, kappa, improved_kappa]
      - statement: Both kappas are behind the other five
        better: [reduce_error, complementarity, margin_distance, orientation, boosting_order]
        than: [kappa, improved_kappa]
      - statement: Improved kappa beats pairwise kappa
        better: [improved_kappa]
        than: [kappa]
