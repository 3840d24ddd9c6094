package main

import (
	"context"
	_ "embed"
	"errors"
	"maps"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/heddle-yarn/heddle/integration/minicluster"
	"github.com/heddle-yarn/heddle/integration/shuffleservice"
)

//go:embed SparkJobs.java
var sparkJobs []byte

const (
	awkMapper  = `{ for (i = 1; i <= NF; i++) print $i "\t1" }`
	awkReducer = `$1 != word { if (NR > 1) print word "\t" n; word = $1; n = 0 } { n += $2 } END { if (NR) print word "\t" n }`
)

func (b *bench) command(ctx context.Context, t turn) (cmd *exec.Cmd, err error) {
	switch t.side {
	case heddle:
		cmd, err = b.heddleCommand(ctx, t)
	case hadoop:
		cmd, err = b.hadoopCommand(ctx, t)
	default:
		cmd, err = b.sparkCommand(ctx, t)
	}
	if err != nil {
		return nil, err
	}
	// The user's own cluster has no part in this.
	cmd.Env = slices.DeleteFunc(cmd.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "HADOOP_") || strings.HasPrefix(variable, "YARN_")
	})
	if !t.local {
		cmd.Env = append(cmd.Env, b.cluster.Env()...)
	}
	return cmd, nil
}

// submitFlags give Heddle and Spark the same cores and memory.
func (t turn) submitFlags() []string {
	switch {
	case t.local && t.side == heddle:
		return []string{"--master", "local[2]", "--executor-memory", t.memory}
	case t.local: // Spark's tasks then run in the driver
		return []string{"--master", "local[2]", "--driver-memory", t.memory}
	}
	return []string{
		"--master", "yarn", "--deploy-mode", "cluster", "--driver-memory", "2g",
		"--num-executors", "1", "--executor-cores", "2", "--executor-memory", t.memory,
		"--conf", "spark.locality.wait=0", // the only executor has nothing to wait for
	}
}

func (b *bench) heddleCommand(ctx context.Context, t turn) (*exec.Cmd, error) {
	program, err := b.tools.Program(ctx, t.job.program)
	if err != nil {
		return nil, err
	}
	flags := slices.Concat(t.submitFlags(), b.heddleFlags)
	if t.job.name != awk.name {
		return exec.CommandContext(ctx, program, slices.Concat(flags, t.args())...), nil
	}
	args, err := b.streamingArgs(t)
	return exec.CommandContext(ctx, program, slices.Concat([]string{"streaming"}, flags, args)...), err
}

// streamingArgs are the same for both sides. Every node sees the local scripts.
func (b *bench) streamingArgs(t turn) ([]string, error) {
	mapper, reducer := filepath.Join(b.tools.Dir, "map.awk"), filepath.Join(b.tools.Dir, "reduce.awk")
	return []string{
		"-input", t.inputs[0], "-output", t.output,
		"-mapper", "awk -f " + mapper, "-reducer", "awk -f " + reducer, "-numReduceTasks", "2",
	}, errors.Join(os.WriteFile(mapper, []byte(awkMapper), 0o644), os.WriteFile(reducer, []byte(awkReducer), 0o644))
}

func (b *bench) hadoopCommand(ctx context.Context, t turn) (*exec.Cmd, error) {
	// The mini-cluster's JVM options suit tests; these tasks get the full compiler and room to sort.
	jvm := b.cluster.Property("mapreduce.map.java.opts") + " -XX:TieredStopAtLevel=4 -Xmx1600m"
	settings := flagsFor("-D", map[string]string{
		"mapreduce.map.java.opts":                       jvm,
		"mapreduce.reduce.java.opts":                    jvm,
		"mapreduce.map.memory.mb":                       "2048",
		"mapreduce.reduce.memory.mb":                    "2048",
		"mapreduce.task.io.sort.mb":                     "256",
		"mapreduce.client.completion.pollinterval":      "100",
		"mapreduce.client.progressmonitor.pollinterval": "100",
	})
	args, err := b.streamingArgs(t)
	return b.cluster.Java(ctx, minicluster.Alice, "org.apache.hadoop.streaming.HadoopStreaming", slices.Concat(settings, args)...), err
}

func (b *bench) sparkCommand(ctx context.Context, t turn) (*exec.Cmd, error) {
	home, err := shuffleservice.SparkHome(ctx)
	if err != nil {
		return nil, err
	}
	if b.sparkJar == "" {
		if b.sparkJar, err = b.tools.CompileWithSpark(ctx, "SparkJobs", sparkJobs); err != nil {
			return nil, err
		}
	}
	cmd := exec.CommandContext(ctx, "bash", slices.Concat(
		[]string{filepath.Join(home, "bin", "spark-submit"), "--class", "SparkJobs"},
		t.submitFlags(), flagsFor("--conf", sparkSettings(t, home, b.tools.Dir)),
		[]string{"local:" + b.sparkJar, t.job.name + "-" + t.side, t.printed}, t.args(),
	)...)
	cmd.Env = shuffleservice.SparkEnv(home)
	if !t.local { // the submitter is then a brief program of its own
		cmd.Env = append(cmd.Env, "SPARK_SUBMIT_OPTS=-XX:+UseSerialGC -XX:TieredStopAtLevel=1")
	}
	return cmd, nil
}

func sparkSettings(t turn, home, scratch string) map[string]string {
	partitions := strconv.Itoa(8 * int(math.Ceil(t.scale)))
	settings := map[string]string{
		"spark.serializer":                "org.apache.spark.serializer.KryoSerializer",
		"spark.default.parallelism":       partitions,
		"spark.ui.enabled":                "false",
		"spark.log.level":                 "WARN",
		"spark.driver.extraJavaOptions":   "-XX:+UseParallelGC",
		"spark.executor.extraJavaOptions": "-XX:+UseParallelGC",

		"spark.sql.shuffle.partitions":         partitions,
		"spark.sql.autoBroadcastJoinThreshold": "64m",
		"spark.sql.join.preferSortMergeJoin":   "false",
	}
	if t.local {
		settings["spark.local.dir"] = scratch
		return settings
	}
	maps.Copy(settings, shuffleservice.SparkOnYARN(home))
	settings["spark.yarn.report.interval"] = "100ms"
	settings["spark.yarn.scheduler.initial-allocation.interval"] = "50ms"
	return settings
}

func flagsFor(flag string, settings map[string]string) (flags []string) {
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		flags = append(flags, flag, key+"="+settings[key])
	}
	return flags
}
