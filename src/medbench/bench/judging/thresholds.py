"""Every number by which rows are judged for growth, with its derivation.

The only other is `FEWEST_SIZES`, in the schema: a line through three sizes has one degree of
freedom left, which cannot tell a bend from noise.
"""

# How far an exponent may be from the claimed one. The nearest rival order is half a power away,
# so this is halfway. A logarithm adds 1 / ln n, which is less from n = 55.
MARGIN = 0.25

# The factor that a slope must span. The step in cost as data leaves one cache takes up to three
# doublings, so a shorter stretch may be all step.
LEAST_SPAN = 8

# The factor by which the cost of a unit of work may rise over all the sizes. A dictionary that
# leaves the caches was measured at 5, and this is the next doubling. A container that doubles as
# it fills holds up to twice what it needs. A count has no unit cost.
DRIFT = {"time": 8.0, "memory": 2.0, "count": 1.0}

# What drift may add to a slope while looking like a power; uneven drift shows as scatter instead.
# The factor of 8 is spread over at least the 6.7 doublings from a cache of 1 MB to one of 100 MB.
STEADY_DRIFT = 0.45

# What lower terms may still take from the slope of a time at its largest sizes: that of n² + 20n
# at n = 400, where it passes for a clean power.
LOWER_TERMS = 0.05

# The chance that noise alone puts a slope outside its bounds: the usual level.
MISS_CHANCE = 0.05

# The same for a site. A library call has some 50 busy loops that vary apart, which share that 0.05.
SITE_MISS_CHANCE = 1e-3

# Growth is seen once a measure is this many times its least. A fixed cost is then at most a
# quarter of it, and lowers a slope of 1 by at most the margin.
SEEN_TO_GROW = 4

# The least that one unit of a higher term can cost. Keeping a list sorted moves 8 bytes for each of
# n²/4, at up to 80 GB/s. A bit for each unordered pair is 1/16 of a byte for each of n².
CHEAPEST = {"time": 2.5e-11, "memory": 1 / 16}

# The least seconds for one turn of a loop: a cycle, and no processor runs at 10 GHz.
LOOP_TURN = 1e-10

# How many times a site must run for each unit of the formula before it refutes. A branch that is
# taken at most once a unit may go from never to always along any curve, as collisions do while a
# hash table fills, and it never reaches twice.
BUSY_SITE = 2

# The sizes at which sites must be counted to vouch that no term hides. A vector loop takes 32
# bytes a turn, so its square of n doubles is busy from n = 16 on, and then needs four sizes more.
COUNTED_SIZES = 5

# How far a level may lie from a power that is said to fit it: a slope that is off by the margin
# does this in less than one doubling.
POOR_FIT = 0.15

# The part of an excess that a line must have to be named. Noise is below it, and an excess that
# is shared by three lines still names one.
CULPRIT_SHARE = 0.25
