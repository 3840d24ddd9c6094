package keyed

import (
	"fmt"
	"maps"
	"strconv"
	"testing"

	"github.com/heddle-yarn/heddle/internal/codec"
)

func TestTableCombinesAgainAfterDistinctKeys(t *testing.T) {
	const distinct, repeated = 2_000, 100_000
	c, _ := codec.For[string]()
	// Joining strings shows the order in which values were folded.
	fold := Fold[int, string]{Create: strconv.Itoa, Add: func(s string, v int) string { return s + strconv.Itoa(v) }, Codec: c}
	got, want, passed := map[string]string{}, map[string]string{}, 0
	table := NewTable(fold, 64<<10, func(key, value []byte) error {
		var result string
		_, err := c.Decode(value, &result)
		got[string(key)] += result
		passed++
		return err
	})

	bypassed := false
	for i := range distinct + repeated {
		key := fmt.Sprint("key", min(i, distinct+i%3))
		want[key] += strconv.Itoa(i % 7)
		if err := table.Put([]byte(key), i%7); err != nil {
			t.Fatal(err)
		}
		bypassed = bypassed || table.passing > 0
	}
	if err := table.Drain(); err != nil || !maps.Equal(got, want) {
		t.Errorf("wrong results, error %v", err)
	}
	if !bypassed || passed > (passFactor+1)*distinct {
		t.Errorf("bypassed: %v; %d results were passed on", bypassed, passed)
	}
}
