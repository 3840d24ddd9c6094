package conf

import (
	"math"
	"time"
)

const (
	scheduling  topic = "Scheduling"
	locality    topic = "Locality"
	speculation topic = "Speculation"
	allocation  topic = "Dynamic allocation"
)

// Starting and ordering work.
var (
	DefaultParallelism = define(scheduling, "spark.default.parallelism", positive,
		unset[int]("the largest parent's partitions; else all cores, at least 2"),
		"The number of partitions where a job names none.")
	Policy = define(scheduling, "heddle.policy", oneOf("spec", "tuned"), is("spec"),
		"Whether to schedule by Spark's fixed waits and thresholds (`spec`) or by measured costs (`tuned`).")
	JoinSkewThreshold = define(scheduling, "heddle.join.skewThreshold", sizeBetween("B", 1, 1024*tib), is(256*mib),
		"Under the `tuned` policy, a join's partition with more input than this, and five times the median, is cut among several tasks.")
	TaskCPUs = define(scheduling, "spark.task.cpus", positive, is(1),
		"Cores that each task takes.")
	SchedulerMode = define(scheduling, "spark.scheduler.mode", oneOf("FIFO", "FAIR"), is("FIFO"),
		"How the jobs of one application share its executors.")
	SchedulerAllocationFile = define(scheduling, "spark.scheduler.allocation.file", text, is("fairscheduler.xml"),
		"The file that defines the pools of FAIR mode.")
	SchedulerMinRegisteredResourcesRatio = define(scheduling, "spark.scheduler.minRegisteredResourcesRatio", fraction, is(0.0),
		"The share of the executors that must have registered before the first task starts.")
	SchedulerMaxRegisteredResourcesWaitingTime = define(scheduling, "spark.scheduler.maxRegisteredResourcesWaitingTime", wait, is(30*time.Second),
		"The longest wait for that share.")
	SchedulerReviveInterval = define(scheduling, "spark.scheduler.revive.interval", period("ms"), is(time.Second),
		"How often all free slots are offered again.")
)

// Delay scheduling.
var (
	LocalityWait = define(locality, "spark.locality.wait", wait, is(3*time.Second),
		"How long tasks wait for a slot near their data before trying the next level; 0 never waits.")
	LocalityWaitProcess = define(locality, "spark.locality.wait.process", wait, inherits(LocalityWait),
		"The wait for the executor that caches the data.")
	LocalityWaitNode = define(locality, "spark.locality.wait.node", wait, inherits(LocalityWait),
		"The wait for a host that holds the data.")
	LocalityWaitRack = define(locality, "spark.locality.wait.rack", wait, inherits(LocalityWait),
		"The wait for a rack that holds the data.")
	LocalityWaitLegacyResetOnTaskLaunch = define(locality, "spark.locality.wait.legacyResetOnTaskLaunch", boolean, is(false),
		"Whether every launch restarts the wait, even while slots are being refused.")
	ShuffleReduceLocalityEnabled = define(locality, "spark.shuffle.reduceLocality.enabled", boolean, is(true),
		"Whether a reducer prefers hosts that hold a fifth or more of its input.")
)

// Second copies of slow tasks.
var (
	Speculation = define(speculation, "spark.speculation", boolean, is(false),
		"Whether slow tasks get a second copy on another host.")
	SpeculationInterval = define(speculation, "spark.speculation.interval", period("ms"), is(100*time.Millisecond),
		"How often to look for slow tasks.")
	SpeculationQuantile = define(speculation, "spark.speculation.quantile", fraction, is(0.75),
		"Copies start once more than this share of a stage's tasks have succeeded.")
	SpeculationMultiplier = define(speculation, "spark.speculation.multiplier", number, is(1.5),
		"A task is slow once it has run this many times the mean of those that succeeded.")
	SpeculationMinTaskRuntime = define(speculation, "spark.speculation.minTaskRuntime", duration("ms"), is(100*time.Millisecond),
		"No task is slow before it has run this long.")
	SpeculationTaskDurationThreshold = define(speculation, "spark.speculation.task.duration.threshold", orNever(duration("ms")), is(Never),
		"In a stage that fits one executor, a task is slow after this long, whatever the quantile.")
	SpeculationEfficiencyEnabled = define(speculation, "spark.speculation.efficiency.enabled", boolean, is(false),
		"Whether a task that is long only because it has more records is spared a copy.")
	SpeculationEfficiencyProcessRateMultiplier = define(speculation, "spark.speculation.efficiency.processRateMultiplier", fraction, is(0.75),
		"A task is inefficient below this share of the successful tasks' records per second.")
	SpeculationEfficiencyLongRunTaskFactor = define(speculation, "spark.speculation.efficiency.longRunTaskFactor", number, is(2.0),
		"Even an efficient task is copied after this many times the threshold for being slow.")
)

// Growing and shrinking with the work.
var (
	DynamicAllocationEnabled = define(allocation, "spark.dynamicAllocation.enabled", boolean, is(false),
		"Whether the number of executors follows the number of tasks.")
	DynamicAllocationMinExecutors = define(allocation, "spark.dynamicAllocation.minExecutors", count, is(0),
		"The fewest executors to keep.")
	DynamicAllocationMaxExecutors = define(allocation, "spark.dynamicAllocation.maxExecutors", count, is(math.MaxInt32),
		"The most executors to ask for.")
	DynamicAllocationInitialExecutors = define(allocation, "spark.dynamicAllocation.initialExecutors", count, inherits(DynamicAllocationMinExecutors),
		"The executors to start with.")
	DynamicAllocationExecutorAllocationRatio = define(allocation, "spark.dynamicAllocation.executorAllocationRatio", fraction, is(1.0),
		"The share to ask for of the executors that would run all tasks at once.")
	DynamicAllocationSchedulerBacklogTimeout = define(allocation, "spark.dynamicAllocation.schedulerBacklogTimeout", period("s"), is(time.Second),
		"How long tasks must have waited before more executors are asked for.")
	DynamicAllocationSustainedSchedulerBacklogTimeout = define(allocation, "spark.dynamicAllocation.sustainedSchedulerBacklogTimeout", period("s"),
		inherits(DynamicAllocationSchedulerBacklogTimeout),
		"The time between further requests, each twice the size of the last.")
	DynamicAllocationExecutorIdleTimeout = define(allocation, "spark.dynamicAllocation.executorIdleTimeout", orNever(duration("s")), is(time.Minute),
		"How long an idle executor is kept. If this is not set, the tuned policy may release one sooner.")
	DynamicAllocationCachedExecutorIdleTimeout = define(allocation, "spark.dynamicAllocation.cachedExecutorIdleTimeout", orNever(duration("s")), is(Never),
		"How long an idle executor is kept if it holds cached partitions.")
	DynamicAllocationShuffleTrackingEnabled = define(allocation, "spark.dynamicAllocation.shuffleTracking.enabled", boolean, is(true),
		"Without the shuffle service, whether executors are kept while their map outputs are needed.")
	DynamicAllocationShuffleTrackingTimeout = define(allocation, "spark.dynamicAllocation.shuffleTracking.timeout", orNever(duration("ms")), is(Never),
		"How long an idle executor is kept for map outputs that no running job needs.")
)
