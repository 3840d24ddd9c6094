package scheduler_test

import (
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// keyCases gives, for each key, a value that changes what happens in the first
// case of a scenario.
var keyCases = []struct{ key, value, scenario string }{
	{"locality.wait", "1s", "locality/task-without-preference-does-not-wait"},
	{"locality.wait.process", "1s", "locality/each-level-is-waited-for-in-turn"},
	{"locality.wait.node", "1s", "locality/task-without-preference-does-not-wait"},
	{"locality.wait.rack", "1s", "locality/each-level-is-waited-for-in-turn#2"},
	{"locality.wait.legacyResetOnTaskLaunch", "true", "locality/local-launches-do-not-starve-remote-slots"},
	{"shuffle.reduceLocality.enabled", "false", "locality/reducer-prefers-hosts-with-a-fifth-of-its-input"},
	{"scheduler.revive.interval", "2s", "locality/task-without-preference-does-not-wait"},
	{"executor.cores", "6", "locality/tasks-spread-and-take-their-cpus"},
	{"task.cpus", "1", "locality/tasks-spread-and-take-their-cpus"},

	{"speculation", "false", "speculation/copies-wait-for-the-quantile"},
	{"speculation.interval", "1s", "speculation/threshold-is-a-multiple-of-the-mean"},
	{"speculation.quantile", "0.5", "speculation/copies-wait-for-the-quantile"},
	{"speculation.multiplier", "2", "speculation/copies-wait-for-the-quantile"},
	{"speculation.minTaskRuntime", "1s", "speculation/short-tasks-are-not-copied"},
	{"speculation.task.duration.threshold", "5s", "speculation/duration-threshold-covers-small-stages"},
	{"speculation.efficiency.enabled", "false", "speculation/efficient-task-is-copied-later"},
	{"speculation.efficiency.processRateMultiplier", "0.95", "speculation/efficient-task-is-copied-later"},
	{"speculation.efficiency.longRunTaskFactor", "1.5", "speculation/efficient-task-is-copied-later"},

	{"excludeOnFailure.enabled", "false", "exclusion/task-avoids-executor-then-host"},
	{"excludeOnFailure.taskAndStage.enabled", "false", "exclusion/task-avoids-executor-then-host"},
	{"excludeOnFailure.application.enabled", "false", "exclusion/application-excludes-after-sets-succeed"},
	{"excludeOnFailure.timeout", "10min", "exclusion/application-excludes-after-sets-succeed"},
	{"scheduler.executorTaskBlacklistTime", "10min", "exclusion/application-excludes-after-sets-succeed"},
	{"excludeOnFailure.task.maxTaskAttemptsPerExecutor", "2", "exclusion/task-avoids-executor-then-host"},
	{"excludeOnFailure.task.maxTaskAttemptsPerNode", "3", "exclusion/task-avoids-executor-then-host"},
	{"excludeOnFailure.stage.maxFailedTasksPerExecutor", "3", "exclusion/stage-avoids-executor-then-host"},
	{"excludeOnFailure.stage.maxFailedExecutorsPerNode", "3", "exclusion/stage-avoids-executor-then-host"},
	{"excludeOnFailure.application.maxFailedTasksPerExecutor", "3", "exclusion/application-excludes-after-sets-succeed"},
	{"excludeOnFailure.application.maxFailedExecutorsPerNode", "3", "exclusion/two-bad-executors-exclude-their-host"},
	{"excludeOnFailure.application.fetchFailure.enabled", "false", "exclusion/fetch-failure-excludes-at-once"},
	{"excludeOnFailure.killExcludedExecutors", "true", "exclusion/application-excludes-after-sets-succeed"},
	{"scheduler.excludeOnFailure.unschedulableTaskSetTimeout", "10s", "exclusion/unschedulable-task-replaces-an-executor"},

	{"executor.instances", "3", "launch/jobs-wait-for-registered-executors"},
	{"scheduler.minRegisteredResourcesRatio", "0.4", "launch/jobs-wait-for-registered-executors"},
	{"scheduler.maxRegisteredResourcesWaitingTime", "5s", "launch/jobs-wait-for-registered-executors"},
	{"rpc.message.maxSize", "2", "launch/oversized-task-aborts-without-retry"},
	{"driver.maxResultSize", "0", "launch/results-over-the-limit-abort"},
	{"task.maxFailures", "5", "launch/preemption-is-not-a-failure"},
	{"logging.exceptionPrintInterval", "1s", "launch/repeated-exception-is-logged-briefly"},
	{"network.timeout", "60s", "launch/silent-executor-is-lost"},
	{"stage.maxConsecutiveAttempts", "5", "stages/repeated-fetch-failures-abort"},
	{"stage.maxAttempts", "3", "stages/attempts-have-an-overall-limit"},
	{"shuffle.service.enabled", "true", "stages/executor-loss-requeues-its-map-tasks"},
	{"files.fetchFailure.unRegisterOutputOnHost", "true", "stages/fetch-failure-can-drop-a-whole-host"},
	{"scheduler.mode", "FIFO", "pools/fair-serves-minimum-shares-then-weights"},

	{"heddle.policy", "tuned", "allocation/target-ramps-exponentially"},
	{"heddle.join.skewThreshold", "1g", "tuned/skewed-partition-is-cut"},
	{"dynamicAllocation.enabled", "false", "allocation/target-ramps-exponentially"},
	{"dynamicAllocation.minExecutors", "1", "allocation/idle-executor-goes-and-target-returns"},
	{"dynamicAllocation.maxExecutors", "9", "allocation/target-ramps-exponentially"},
	{"dynamicAllocation.initialExecutors", "4", "allocation/target-ramps-exponentially"},
	{"dynamicAllocation.executorAllocationRatio", "0.5", "allocation/target-ramps-exponentially"},
	{"dynamicAllocation.schedulerBacklogTimeout", "2s", "allocation/target-ramps-exponentially"},
	{"dynamicAllocation.sustainedSchedulerBacklogTimeout", "2s", "allocation/target-ramps-exponentially"},
	{"dynamicAllocation.executorIdleTimeout", "5s", "allocation/idle-executor-goes-and-target-returns"},
	{"dynamicAllocation.cachedExecutorIdleTimeout", "5s", "allocation/cached-blocks-keep-an-executor"},
	{"dynamicAllocation.shuffleTracking.enabled", "false", "allocation/shuffle-tracking-keeps-an-executor"},
	{"dynamicAllocation.shuffleTracking.timeout", "90s", "allocation/shuffle-tracking-keeps-an-executor"},

	{"executor.maxNumFailures", "5", "yarn/only-faulty-exits-are-executor-failures"},
	{"executor.failuresValidityInterval", "500ms", "yarn/old-executor-failures-are-forgotten"},
	{"yarn.executor.launch.excludeOnFailure.enabled", "false", "yarn/failing-host-is-blacklisted-for-launches"},
	{"yarn.exclude.nodes", "h1", "yarn/requests-follow-the-tasks-hosts"},
	{"yarn.scheduler.heartbeat.interval-ms", "1s", "yarn/heartbeats-back-off-while-requests-wait"},
	{"yarn.scheduler.initial-allocation.interval", "1s", "yarn/heartbeats-back-off-while-requests-wait"},
}

// loadCase returns the script of a scenario's first case, or of "name#2", its
// third, and the kinds of line that it shows.
func loadCase(t *testing.T, name string) (script string, kinds []string) {
	name, index, _ := strings.Cut(name+"#0", "#")
	data, err := os.ReadFile("testdata/scenarios/" + name)
	if err != nil {
		t.Fatal(err)
	}
	text, _, _ := strings.Cut(strings.Split(string(data), "\nshow")[1+number(index[:1])], "----")
	header, script, _ := strings.Cut(text, "\n")
	return script, strings.Fields(header)
}

// changedFields records the paths at which two structs differ, and all paths.
func changedFields(path string, a, b reflect.Value, changed map[string]bool) {
	if a.Kind() != reflect.Struct {
		changed[path] = changed[path] || !reflect.DeepEqual(a.Interface(), b.Interface())
		return
	}
	for i := range a.NumField() {
		changedFields(path+"."+a.Type().Field(i).Name, a.Field(i), b.Field(i), changed)
	}
}

func TestEveryKeyChangesBehaviour(t *testing.T) {
	changed := map[string]bool{}
	for _, c := range keyCases {
		text, kinds := loadCase(t, c.scenario)
		kinds = append(kinds, "remove")
		before, after := runScript(text, nil), runScript(text, map[string]string{fullKey(c.key): c.value})
		if before.show(kinds) == after.show(kinds) {
			t.Errorf("%s=%s changes nothing in %s:\n%s", c.key, c.value, c.scenario, after.show(kinds))
		}
		if after.s != nil {
			changedFields("Config", reflect.ValueOf(before.cfg), reflect.ValueOf(after.cfg), changed)
		} else if c.key != "dynamicAllocation.shuffleTracking.enabled" {
			t.Errorf("%s=%s was refused", c.key, c.value)
		}
	}
	// Without the service, turning tracking off is refused (A9); no key sets the rest.
	exempt := []string{"Config.Allocation.ShuffleTracking", "Config.CountCores", "Config.Pools", "Config.YARN.Expiry"}
	for field, ok := range changed {
		if !ok && !slices.Contains(exempt, field) {
			t.Errorf("no case changes %s", field)
		}
	}
}
