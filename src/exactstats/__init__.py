"""Exact statistical tests, each derived in a chapter of the book.

The modules below are extracted from *Exact Tests from First Principles*.
Only the names listed here are public.
"""

from exactstats.interface.adjust import adjust
from exactstats.interface.batches import Batch
from exactstats.interface.binomial import (
    BinomialResult,
    PoissonResult,
    binomial_test,
    poisson_test,
)
from exactstats.interface.brunner_munzel import (
    BrunnerMunzelResult,
    brunner_munzel,
)
from exactstats.interface.chi_square import ChiSquareResult, chi_square
from exactstats.interface.correlation import (
    CorrelationResult,
    JonckheereResult,
    jonckheere,
    kendall,
    spearman,
)
from exactstats.interface.crosstab import crosstab
from exactstats.interface.fisher import (
    FisherResult,
    FisherStats,
    fisher_exact,
    fishertest,
)
from exactstats.interface.goodness_of_fit import (
    GoodnessOfFitResult,
    goodness_of_fit,
)
from exactstats.interface.groups import Groups, groups
from exactstats.interface.mcnemar import McNemarResult, mcnemar
from exactstats.interface.paired import (
    SignedRankResult,
    SignTestResult,
    sign_test,
    signed_rank,
)
from exactstats.interface.permutation import (
    PermutationResult,
    permutation_test,
)
from exactstats.interface.planning import fisher_power, fisher_sample_size
from exactstats.interface.rank_sum import (
    RankSumResult,
    rank_sum,
    rank_sum_bounds,
)
from exactstats.interface.results import Result
from exactstats.interface.risks import (
    RiskDifferenceResult,
    RiskRatioResult,
    risk_difference,
    risk_ratio,
)
from exactstats.interface.several_groups import (
    FriedmanResult,
    KruskalWallisResult,
    Pairwise,
    SmirnovResult,
    friedman,
    kolmogorov_smirnov,
    kruskal_wallis,
)
from exactstats.interface.strata import (
    HomogeneityResult,
    MantelHaenszelResult,
    mantel_haenszel,
)
from exactstats.interface.trend import TrendResult, trend_test
from exactstats.interface.unconditional import (
    UnconditionalResult,
    barnard,
    boschloo,
)
from exactstats.interface.van_elteren import VanElterenResult, van_elteren
from exactstats.support.basics import TooLargeError
from exactstats.support.interval import Interval
from exactstats.support.table import Table

__all__ = [  # noqa: RUF022 (the order is that of the reference)
    "fisher_exact",
    "fishertest",
    "chi_square",
    "goodness_of_fit",
    "binomial_test",
    "poisson_test",
    "barnard",
    "boschloo",
    "risk_difference",
    "risk_ratio",
    "trend_test",
    "mantel_haenszel",
    "mcnemar",
    "permutation_test",
    "rank_sum",
    "rank_sum_bounds",
    "brunner_munzel",
    "van_elteren",
    "signed_rank",
    "sign_test",
    "kruskal_wallis",
    "jonckheere",
    "friedman",
    "spearman",
    "kendall",
    "kolmogorov_smirnov",
    "crosstab",
    "groups",
    "adjust",
    "fisher_power",
    "fisher_sample_size",
    "Result",
    "BinomialResult",
    "BrunnerMunzelResult",
    "ChiSquareResult",
    "CorrelationResult",
    "FisherResult",
    "FriedmanResult",
    "GoodnessOfFitResult",
    "HomogeneityResult",
    "JonckheereResult",
    "KruskalWallisResult",
    "MantelHaenszelResult",
    "McNemarResult",
    "PermutationResult",
    "PoissonResult",
    "RankSumResult",
    "RiskDifferenceResult",
    "RiskRatioResult",
    "SignTestResult",
    "SignedRankResult",
    "SmirnovResult",
    "TrendResult",
    "UnconditionalResult",
    "VanElterenResult",
    "FisherStats",
    "Batch",
    "Groups",
    "Pairwise",
    "Interval",
    "Table",
    "TooLargeError",
]
