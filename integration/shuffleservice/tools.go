package shuffleservice

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/heddle-yarn/heddle/auxservice"
	"github.com/heddle-yarn/heddle/integration/minicluster"
)

const (
	module = "github.com/heddle-yarn/heddle"
	// SparkVersion is the release that is fetched.
	SparkVersion = "4.3.0"
)

// Tools builds programs from this checkout into a directory, each on first use.
type Tools struct{ Dir string }

// Heddle returns the path of the heddle command.
func (t Tools) Heddle(ctx context.Context) (string, error) { return t.Program(ctx, "cmd/heddle") }

// Program returns the path of a package such as "examples/pi", built as "make build" would.
func (t Tools) Program(ctx context.Context, pkg string) (string, error) {
	path := filepath.Join(t.Dir, filepath.Base(pkg))
	if exists(path) {
		return path, nil
	}
	_, err := run(ctx, "env", "CGO_ENABLED=0", "go", "build", "-ldflags=-s -w", "-o", path, module+"/"+pkg)
	return path, err
}

// Jar returns the path of the NodeManager class's jar, built as for a release.
func (t Tools) Jar(ctx context.Context) (string, error) {
	path := filepath.Join(t.Dir, "heddle-auxservice.jar")
	if exists(path) {
		return path, nil
	}
	source, err := run(ctx, "go", "list", "-f", "{{.Dir}}", module+"/auxservice")
	if err != nil {
		return "", err
	}
	_, err = run(ctx, "mvn", "--batch-mode", "--quiet", "-f", filepath.Join(source, "java"), "-Dbin="+t.Dir, "package")
	return path, err
}

// CompileWithSpark compiles the source of one Java class against Spark and the extra
// class path, and returns the path of a jar.
func (t Tools) CompileWithSpark(ctx context.Context, class string, code []byte, classPath ...string) (string, error) {
	home, err := SparkHome(ctx)
	if err != nil {
		return "", err
	}
	classes := filepath.Join(t.Dir, class)
	source := classes + ".java"
	if err := os.WriteFile(source, code, 0o644); err != nil {
		return "", err
	}
	classPath = append(classPath, filepath.Join(home, "jars", "*"))
	if _, err := run(ctx, "javac", "-proc:none", "-cp", strings.Join(classPath, ":"), "-d", classes, source); err != nil {
		return "", err
	}
	_, err = run(ctx, "jar", "--create", "--file", classes+".jar", "-C", classes, ".")
	return classes + ".jar", err
}

// SparkHome returns a Spark installation, fetching it if need be.
func SparkHome(ctx context.Context) (string, error) {
	if home := os.Getenv("SPARK_HOME"); home != "" {
		return home, nil
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	home := filepath.Join(cache, "heddle", "spark-"+SparkVersion)
	if exists(home) {
		return home, nil
	}
	if err := os.MkdirAll(filepath.Dir(home), 0o755); err != nil {
		return "", err
	}
	work, err := os.MkdirTemp(filepath.Dir(home), "fetch-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(work)
	// The Python package holds the whole distribution.
	prefix := filepath.Join(work, "env")
	if _, err := run(ctx, "python3", "-m", "pip", "install", "--quiet", "--no-deps", "--no-cache-dir", "--target", prefix, "pyspark=="+SparkVersion); err != nil {
		return "", fmt.Errorf("fetch Spark (or set SPARK_HOME): %w", err)
	}
	// Another process may have won the race, with the same files.
	if err := os.Rename(filepath.Join(prefix, "pyspark"), home); err != nil && !exists(home) {
		return "", err
	}
	return home, nil
}

// SparkOnYARN returns what a Spark job needs on the mini-cluster, whose nodes have its jars already.
func SparkOnYARN(home string) map[string]string {
	return map[string]string{
		"spark.yarn.jars":                        "local:" + home + "/jars/*",
		"spark.yarn.populateHadoopClasspath":     "false",
		"spark.executorEnv.SPARK_LOCAL_IP":       "{{NM_HOST}}",
		"spark.yarn.appMasterEnv.SPARK_LOCAL_IP": "{{NM_HOST}}",
		// Since Java 24, the threads of Spark's pools act as the login user and not the job's.
		"spark.yarn.appMasterEnv.HADOOP_USER_NAME": minicluster.Alice,
		"spark.executorEnv.HADOOP_USER_NAME":       minicluster.Alice,
	}
}

// Settings returns the properties that select security, which have the same names
// for Spark and Heddle, and for jobs and services.
func Settings(security auxservice.Security) map[string]string {
	return map[string]string{
		"spark.authenticate":                     strconv.FormatBool(security.Mode != auxservice.None),
		"spark.network.crypto.enabled":           strconv.FormatBool(security.Mode == auxservice.AES),
		"spark.network.crypto.authEngineVersion": strconv.Itoa(max(security.EngineVersion, 1)),
	}
}

func run(ctx context.Context, name string, args ...string) (string, error) {
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s%s", cmd, err, out, &stderr)
	}
	return strings.TrimSpace(string(out)), nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
