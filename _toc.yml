format: jb-book
root: book/index
parts:
  - caption: Start here
    chapters:
      - file: book/try
      - file: book/reference/using.ipynb
      - file: book/reference/teaching
  - caption: Counting
    numbered: 1
    chapters:
      - file: book/core/null_distribution.ipynb
  - caption: Tables
    numbered: 1
    chapters:
      - file: book/tables/hypergeometric.ipynb
      - file: book/tables/enumeration.ipynb
      - file: book/tables/binomial.ipynb
      - file: book/tables/chi_square.ipynb
      - file: book/tables/odds_ratio.ipynb
      - file: book/tables/exact_intervals.ipynb
      - file: book/tables/fisher.ipynb
      - file: book/tables/unconditional.ipynb
      - file: book/tables/risks.ipynb
      - file: book/tables/trend.ipynb
      - file: book/tables/strata.ipynb
  - caption: Ranks
    numbered: 1
    chapters:
      - file: book/ranks/permutation.ipynb
      - file: book/ranks/statistic.ipynb
      - file: book/ranks/wilcoxon.ipynb
      - file: book/ranks/ties.ipynb
      - file: book/ranks/normal.ipynb
      - file: book/ranks/shift.ipynb
      - file: book/ranks/rank_sum.ipynb
      - file: book/ranks/assumptions.ipynb
      - file: book/ranks/brunner_munzel.ipynb
      - file: book/ranks/signed_rank.ipynb
      - file: book/ranks/mcnemar.ipynb
      - file: book/ranks/several_groups.ipynb
      - file: book/ranks/blocks.ipynb
      - file: book/ranks/correlation.ipynb
      - file: book/ranks/smirnov.ipynb
  - caption: Studies
    numbered: 1
    chapters:
      - file: book/studies/power.ipynb
      - file: book/studies/sample_size.ipynb
      - file: book/studies/multiplicity.ipynb
      - file: book/studies/trial.ipynb
  - caption: Computing
    numbered: 1
    chapters:
      - file: book/computing/overview
      - file: book/computing/budget.ipynb
      - file: book/computing/arrays.ipynb
      - file: book/computing/roots.ipynb
      - file: book/computing/distributions.ipynb
      - file: book/computing/approximations.ipynb
      - file: book/computing/simulation.ipynb
      - file: book/computing/significance.ipynb
      - file: book/computing/confidence.ipynb
  - caption: Computing for proportions
    numbered: 1
    chapters:
      - file: book/computing/large_counts.ipynb
      - file: book/computing/log_concave.ipynb
      - file: book/computing/binomial.ipynb
      - file: book/computing/stacks.ipynb
      - file: book/computing/noncentral.ipynb
      - file: book/computing/tilted_intervals.ipynb
      - file: book/computing/paired_difference.ipynb
      - file: book/computing/power.ipynb
      - file: book/computing/sample_size.ipynb
      - file: book/computing/unconditional.ipynb
      - file: book/computing/risks.ipynb
  - caption: Computing for larger tables
    numbered: 1
    chapters:
      - file: book/computing/network.ipynb
      - file: book/computing/rare_events.ipynb
      - file: book/computing/splitting.ipynb
      - file: book/computing/completions.ipynb
      - file: book/computing/halves.ipynb
      - file: book/computing/random_tables.ipynb
      - file: book/computing/large_tables.ipynb
      - file: book/computing/multinomial.ipynb
      - file: book/computing/strata.ipynb
      - file: book/computing/homogeneity.ipynb
  - caption: Computing sums of scores
    numbered: 1
    chapters:
      - file: book/computing/subset_sums.ipynb
      - file: book/computing/sum_lists.ipynb
      - file: book/computing/tilting.ipynb
      - file: book/computing/inversion.ipynb
      - file: book/computing/few_draws.ipynb
      - file: book/computing/quadrature.ipynb
      - file: book/computing/long_products.ipynb
      - file: book/computing/few_levels.ipynb
      - file: book/computing/saddlepoint.ipynb
      - file: book/computing/drawing.ipynb
      - file: book/computing/tails.ipynb
      - file: book/computing/tied_rows.ipynb
  - caption: Computing for shifts
    numbered: 1
    chapters:
      - file: book/computing/differences.ipynb
      - file: book/computing/rounding.ipynb
      - file: book/computing/shift_intervals.ipynb
      - file: book/computing/mean_shift.ipynb
      - file: book/computing/superiority.ipynb
      - file: book/computing/studentized.ipynb
      - file: book/computing/student.ipynb
  - caption: Computing for several groups
    numbered: 1
    chapters:
      - file: book/computing/state_recurrence.ipynb
      - file: book/computing/pairings.ipynb
      - file: book/computing/inversion_counts.ipynb
      - file: book/computing/rank_correlation.ipynb
      - file: book/computing/rank_intervals.ipynb
      - file: book/computing/lattice_paths.ipynb
  - caption: The interface
    numbered: 1
    chapters:
      - file: book/interface/options.ipynb
      - file: book/interface/columns.ipynb
      - file: book/interface/numbers.ipynb
      - file: book/interface/tables.ipynb
      - file: book/interface/crosstab.ipynb
      - file: book/interface/samples.ipynb
      - file: book/interface/lining_up.ipynb
      - file: book/interface/groups.ipynb
      - file: book/interface/reading_samples.ipynb
      - file: book/interface/results.ipynb
      - file: book/interface/effects.ipynb
      - file: book/interface/findings.ipynb
      - file: book/interface/adjust.ipynb
      - file: book/interface/batches.ipynb
      - file: book/interface/blocks.ipynb
      - file: book/interface/signatures.ipynb
      - file: book/interface/fisher.ipynb
      - file: book/interface/chi_square.ipynb
      - file: book/interface/goodness_of_fit.ipynb
      - file: book/interface/binomial.ipynb
      - file: book/interface/unconditional.ipynb
      - file: book/interface/risks.ipynb
      - file: book/interface/trend.ipynb
      - file: book/interface/strata.ipynb
      - file: book/interface/mcnemar.ipynb
      - file: book/interface/shifts.ipynb
      - file: book/interface/rank_sum.ipynb
      - file: book/interface/brunner_munzel.ipynb
      - file: book/interface/paired.ipynb
      - file: book/interface/permutation.ipynb
      - file: book/interface/van_elteren.ipynb
      - file: book/interface/several_groups.ipynb
      - file: book/interface/correlation.ipynb
      - file: book/interface/planning.ipynb
  - caption: Support
    numbered: 1
    chapters:
      - file: book/support/basics.ipynb
      - file: book/support/reports.ipynb
      - file: book/support/interval.ipynb
      - file: book/support/table.ipynb
      - file: book/support/plots.ipynb
      - file: book/support/forest.ipynb
      - file: book/support/sliders.ipynb
      - file: book/support/datasets.ipynb
  - caption: Reference
    chapters:
      - file: book/reference/api
      - file: book/reference/coming_from.ipynb
      - file: book/reference/performance
      - file: book/reference/notation
      - file: book/reference/glossary
      - file: book/reference/bibliography
