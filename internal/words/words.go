// Package words spells figures for people.
package words

import "fmt"

// Counted puts a count before a unit whose plural ends in s.
func Counted(count int, unit string) string {
	if count != 1 {
		unit += "s"
	}
	return fmt.Sprint(count, " ", unit)
}
