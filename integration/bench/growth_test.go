//go:build bench && linux

package bench_test

import (
	"fmt"
	"os"
	"runtime"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// measureGrowth reports how much longer each measure takes with ten times the files. sample takes one sample of each.
func measureGrowth(t *testing.T, sample func(t *testing.T, files int, into []costs), measures ...string) {
	const passes = 3
	files := size(t, "BENCH_FILES", 20_000)
	small, large := make([]costs, len(measures)), make([]costs, len(measures))
	for range passes {
		sample(t, files/10, small)
		sample(t, files, large)
	}
	for i, measure := range measures {
		ratio := large[i].wall.over(small[i].wall)
		r := large[i].wall.row(fmt.Sprintf("**%s**: %d files", measure, files))
		r.ratio = fmt.Sprintf("%.1f × a tenth (%.1f × in processor time)", ratio, large[i].processor.over(small[i].processor))
		r.must, r.aim, r.verdict = "12 ×", "10 ×", verdict(ratio <= 12, ratio <= 10)
		table.add(r)
	}
}

type costs struct{ wall, processor samples }

func (c *costs) measure(t *testing.T, work func()) {
	unix.Sync() // so that work does not pay for what came before it
	runtime.GC()
	began, used := time.Now(), processTime(t, os.Getpid())
	work()
	c.wall, c.processor = append(c.wall, time.Since(began)), append(c.processor, processTime(t, os.Getpid())-used)
}
