"""The settings of the default rules. Modules read them at each use, so a benchmark can vary one."""

import numpy as np

# --- Which phase runs. Counts are of trials, earlier results included.
WIDE_LEAST = 30
WIDE_PER_COORDINATE = 40
WIDE_USUAL = 200
OVERRUN = 1.5  # the wide phase finishes a run that is at most this much longer than its share
CLEAN = 1e-3  # share of the values' variance that a smooth shape leaves unexplained
QUIET = 0.01  # noise over the depth of the landscape, below which descents do better,
NOISY = 0.03  # and above which they lose their way,
MANY_COORDINATES = 10  # unless there are more coordinates than this
FINE = 0.01  # a grid that moves no point further than this is as good as continuous
REVIEW_EVERY = 10
PHASE_GROWTH = 1.3  # a phase lasts until the run is this many times as long as at its start
BOX_RADII = 3.0  # the least half-width of a box that stands in for missing bounds

# --- Repeats
REPEATS_KEPT, QUICK_KEPT = 8, 40
STRIKING = 8.0  # in a long run, repeats fall this far short of the noise's variance by no chance
REPLICATE_EVERY = 30  # a point may be evaluated once more for each so many trials of a long run
ROUNDING = 1e-13  # relative

# --- Measuring the answer. Factors on errors were set by coverage on the tuning problems.
CONFIRM_SHARE, MOST_CONFIRMS = 0.03, 10
NOISE_FREEDOM = 4  # how many values count as much as the fit's own view of the noise
BIAS = 1.0  # the least that a model's value may be out by, in its own errors
CONFIRMED, UNCONFIRMED = 1.15, 1.7  # on the error of the answer's value
RETRACT = 1.5  # standard deviations by which another point must be better, once one is measured

# --- The wide phase's plan
DESIGN_SHARE = 0.7  # spread-out trials per parameter, beside the start and the centre
DESIGN_REACH = (0.15, 0.42)  # from the centre, along each axis
FIRST_CHECK = 12  # trials after the design
LAST_CHECK = 2  # trials before the end
JUMP_ROOM = 8  # the fewest trials between a check and one that tests a jump
EXACT_CHECKS = 6  # an exact objective is checked whenever the run grows by one such part
CHECK_ROOM = 5  # the fewest trials between two planned checks
DOUBT = 12.0  # repeats that scatter this much less than the model's misfit call for another
GREEDY_END = 2  # the last trials, which try the answer unless noise has been measured
REPLICATE_SHARE = 1.0  # of what is known about a point, that its replicates should add
LEAST_ROWS, ROWS_PER_COORDINATE, MOST_ROWS = 90, 12, 200
FLOOD = 40  # rows that may come in between two fits
PROTECTED = 8  # the latest points tell the drift, and neither phase drops them
MARGIN = 0.5  # results further outside the box than this are not fitted
MOST_AWAITED = 100

# --- The wide phase's model. Priors are log-normal, as (median, log-sd), on variances relative to
# that of the warped values.
VARIANCE_PRIORS = {
    "smooth": (1.5, 1.5),
    "quadratic": (0.15, 1.5),
    "slope": (0.5, 1.5),
    "curves": (0.13, 1.5),
    "bowl": (0.12, 1.5),
    "rough": (2e-5, 1.5),  # detail too fine to map, which a repeat meets again
    "wander": (0.025, 2.0),  # drift that is not a line
    "noise": (0.035, 1.5),
    "reshaping": (0.35, 1.7),  # drift that differs from point to point
}
SCATTER_LIMITS = (3.0, 1.0, 300.0)  # on the last three, in what repeats allow
RELEVANCE_PRIOR = (9.0, 1.6)  # the median is shared out among the active parameters
OPTION_SHARE = 0.45  # two options differ by one in two coordinates, yet are often much alike
BOWL = 0.17  # the prior expects the edges of the box to be a little worse than its middle
ROUGH_SHARPNESS = 300.0
TAILS = 0.18  # softens those priors far from their medians, as Student's t does
LONGEST_STEP = 1.5  # of a log weight, in one update
FARTHEST = 14.0  # of a log weight from its prior median
MOST_UPDATES = 8
FINAL_UPDATES = 2  # an answer is worth a closer fit than a proposal
ROWS_PER_UPDATE = 50  # with many rows, one more changes the weights too little to matter
SHORT_RUN = 30  # trials over which reshaping reaches its full variance, at the fewest
MEMORY, MEMORY_SHARE = 16.0, 0.15  # trials, or share of the run, over which a wander fades
WIDE_JITTER = 1e-9
CEILING = 15.0  # in typical excesses over the best value; anything worse counts as this
CAPPED_NOISE = 0.1  # a capped value is only roughly right, however clean the rest are
EARLY = 8  # trials that were not yet crowded about the best one
USUAL_KNEE, KNEE_LOG_SD = 3.0, 1.3
JUMP_SCORE = 2.7  # standard errors
OUTLIER_SCORE = 3.6
MOST_JUMPS = 6
HUGE_GAP = 20.0  # times the spread of the values below, once those are the majority
NEW_LEVEL_AFTER = 6  # different huge values in a row
ASTRAY = 2.0  # in mean log excess: values lie e² times closer to a fresh guess at the drift
# Failures that strike anywhere give a low, level share, which must not count against any point.
RISK_FROM, RISK_WIDTH = 0.25, 0.5
ERROR_FACTOR = 1.3  # the posterior takes its own weights for known, and so is too sure

# --- The wide phase's choice of a point
OPTIMISM, LAST_OPTIMISM = 3.0, 1.3  # standard deviations, in the search for candidates
TAPER = 12  # the last trials, over which optimism falls
CAUTION = 0.45  # standard deviations held against a recommendation after a short run
RISKED = 3.0  # so many of its deviations must not exceed so many of the measured noise
SMOOTH = 0.01  # the most misfit at which a model may recommend without repeats to back it
SURE = 1.5  # standard deviations by which a recommendation meets each constraint
REPEAT_DISCOUNT = 0.05  # a repeat must be twenty times as useful as the best new point
LEADERS = 5  # the best trials, about which candidates are drawn
NUDGE = 0.04  # a point this near a leader measures drift as a repeat would, and some shape too
SCATTERED, SEARCHED, DISTANT = 12, 8, 12  # places on the shortlist
ELBOW_ROOM = 0.02  # kept clear around a pending point
SCATTER_RADII = np.geomspace(0.03, 0.35, 48)[:, None]
ANYWHERE = 12
AXIS_STEPS = np.array([-0.5, -0.2, -0.06, 0.06, 0.2, 0.5])
STEP_DECAY = 0.7
LINE_STEPS = np.array([0.1, 0.25, 0.45, 0.7, 1.0])[:, None]

# --- The local phase's plan
BOX_RADIUS, OPEN_RADIUS = 0.25, 1.0
RESTART_SPREADS = (4.0, 8.0, 2.0)  # first radii from the best point so far, in turn
RESTART_DRAWS = 3  # the one furthest from earlier starts and minima is taken
NOISY_RESTARTS_UNTIL = 0.5  # of the budget; the rest averages the noise at the best minimum
LOST_AFTER = 20  # evaluations in a row that failed or were huge
RIVAL_SCORE = 4.0  # scatters by which a trial must beat the answer to cast doubt on it
FRESH = 40  # trials for which a value counts as of the present
REPEAT_GAPS = {True: 12, False: 30}  # evaluations between repeats, with and without noise

# --- One descent
VISIT_EVERY = 3  # batches of probes between evaluations of the centre itself
LEAST_REACH, MOST_REACH = 1e-13, 1e12
STILL = 1e-8  # a centre that moves less than this is at rest
SETTLED = 0.3  # progress of fewer standard deviations of the noise is no progress
STRIDES = 2.0 ** np.arange(-4, 2.1, 0.75)
NEWTON_MULTIPLES = np.array([[0.3], [0.6], [0.9], [1.5], [2.2]])
STEP_CAUTION = 0.5  # standard deviations added to a candidate's mean
CANDIDATES = 48  # for a batch of probes
BATCH = 0.8  # times √n, plus one: the probes chosen from one fit
LEAST_MEMORY, USUAL_MEMORY, MOST_MEMORY = 60, 150, 260

# --- The local phase's model. local/terms.py says what each term is.
FIRST_WEIGHTS = {
    **{"slope": 1.0, "square": 0.1, "cube": 3e-2, "fourth": 1e-2},
    **{"moving": 1e-9, "walk": 1e-8, "wave": 1e-5},
    **{"bowl": 0.3, "lopsided": 1e-2, "wall": 1e-2},
    **{"axis_square": 0.3, "axis_cube": 3e-2, "axis_fourth": 1e-2},
    **{"remainder": 1e-4, "rough": 1e-7, "height": 1e-6, "noise": 1e-7},
}
FIRST_LESSONS = 8  # rounds of learning before the first fit is used
LOCAL_JITTER = 1e-13  # relative to a point's prior variance
LOCAL_HUGE_GAP = 1e3  # see outliers.credible
SLOPE_GENEROSITY = 10.0
INERTIA = 0.05  # a term that explains fewer points than this keeps its weight
LEARNING_POWER = 0.7
MOST_HEIGHT_WEIGHT = 0.015  # enough to discount a spike, too little to dismiss a steep wall
PERIODS = (4.0, 60.0)
STRETCH_RATE, AXIS_RATE = 0.025, 0.15
AXIS_SLACK = 1.2  # axes whose log curvature is this near the mean are left alone
MOST_STRETCH = 1e7
OUTLIER_REFITS = 3
SLOPE_ERROR_FACTOR = 1.5  # what the series misses is not independent of time, as it assumes

# --- Tracking: what is kept, and time. A step is the usual gap between two trials.
KEPT_ROWS, KEPT_PER_COORDINATE, DROPPED_TOGETHER = 100, 8, 8
OLDEST = 3000  # trials
PACE_MEMORY = 50  # trials over which the usual gap is averaged
LONGEST_PAUSE = 30.0  # steps
REGION = 0.1  # along each axis
OPTION_SPACING = 0.5

# --- Tracking: values. Their unit is the median excess of the regions over the best one.
SCALE_ROWS = 8  # the fewest that set it
TRACK_HUGE_GAP = 100.0
TALL, TALL_DOUBT = 3.0, 0.5  # above this a value is bent down, and this share of the rest is noise
UNIT_MEMORY, UNIT_SLACK = 200.0, 30.0  # trials over which it falls, and how far it may lag
RESCALED = 2.5  # a change in the unit's logarithm after which the fit starts afresh

# --- Tracking: the basin
DEPTHS, DEPTH_SD = np.array([0.3, 0.15, 0.4, 0.2]), 1.2
CONE_TIP, WELL_SHARPNESS = 0.1, np.array([1.5, 6.0])
CENTRE_SD, WIDTH_SD = 0.25, 0.35
DAMPING, BASIN_STEPS = 0.8, np.array([0.25, 0.4, 1.0])  # the longest: centre, metric, log depth

# --- Tracking: all else in the model. Priors are log-normal, as (median, log-sd).
TRACK_PRIORS = {
    "lasting": (0.01, 2.0),
    "regime": (0.005, 2.0),
    "changing": (0.005, 2.0),
    "cycling": (0.003, 2.0),
    "far": (0.03, 1.5),
    "slope": (0.005, 2.0),
    "tilting": (0.002, 2.0),
    "curves": (0.01, 2.0),
    "fading": (0.08, 1.0),
    "level_walk": (0.001, 1.5),
    "level_change": (0.0005, 1.5),
    "level_cycle": (0.003, 2.5),
    "centre_walk": (0.004, 1.5),
    "centre_glide": (0.02, 1.5),
    "centre_cycle": (0.015, 2.0),
    "turn": (0.1, 1.0),
    "noise": (0.003, 1.5),
    "rough": (0.001, 1.5),
    "change_time": (20.0, 0.7),  # steps
    "glide_time": (12.0, 0.7),
}
BASINLESS_PRIORS = {"lasting": (0.3, 1.5), "slope": (0.3, 1.5), "curves": (0.05, 2.0)}
TRACK_RELEVANCE = (25.0, 1.0)  # the median is shared out among the coordinates
FAR_SHARPNESS, FAR_FLOOR = 20.0, 2.0  # what is far from the basin is never taken for settled
QUICKEST = 2.5  # how far a log time scale may fall below its median
WALK_TIME, CYCLE_TIME = 150.0, 3000.0  # steps
HARMONICS = np.array([0.9, 0.07, 0.03])
TRACK_STEP, TRACK_FARTHEST, TRACK_JITTER = 1.0, 10.0, 1e-8
FREQUENCY_STEP = 0.03  # the longest, of its logarithm
TRACK_ERROR_FACTOR = 1.3

# --- Tracking: rival beliefs. Costs are negative log prior probabilities.
SETTLING = 15  # trials before a jump or a cycle is looked for
SURPRISE, SUSPICION = 3.0, 4  # standard errors; steps for which a jump there is tried again
JUMP_COST, NEW_REGIME_COST, LEVEL_COST, OUTLIER_COST, CYCLE_COST = 3.5, 1.0, 3.0, 4.0, 5.0
MOVE_DOUBT = 0.12  # the relative error of the basin's heights, in the search for a new centre
RIVAL_STEPS, FRESH_STEPS = 1, 3
CHALLENGE_EVERY, RAREST_CHALLENGE = 6, 5
FEWEST_CYCLES, MOST_CYCLES, SHORTEST_PERIOD, CYCLE_REACH = 1.2, 20.0, 5.0, 80.0
CYCLE_SWING, CYCLE_HINT = 0.12, 0.0

# --- Tracking: the choice of a point
TRACK_DESIGN = 2  # spread-out trials beside one for each parameter
NEAR_HORIZON, FAR_HORIZON = 16.0, 20.0  # trials that gain from a better slope, or a better basin
FIRST_PATIENCE = 1.0  # by which both are longer at first, as a share
PROBE_STEP = 0.15
FAR_PROBES, FAR_WORTH = 6, 2.0  # random probes, which tell whether the basin has faded
BOLDNESS = 1.4  # on the standard deviation of what a trial may show of its own point
EDGE_DOUBT = 2.0  # log odds against a better basin in a corner
NEAR_RADII = np.geomspace(0.004, 0.4, 40)[:, None]
BREACH_COST, TRACK_RISK_FROM = 1.5, 0.1
FIRST_SCOUT, SCOUT_EVERY = 56, 30  # trials; a change far away gives no sign nearby
SCOUT_DRAWS, INNER = 100, 0.1  # which keep this far from the bounds
STALE_AFTER, SCOUT_BOLDNESS = 100.0, 10.0
