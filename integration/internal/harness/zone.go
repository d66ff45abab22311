package harness

import (
	"fmt"
	"time"
)

// NoonZone is a time zone in which the tests begin at about noon. Midnight would reset a budget,
// change the date in a request, and make a warm container stale.
var NoonZone = fmt.Sprintf("Etc/GMT%+d", time.Now().UTC().Hour()-12)

// StayFarFromMidnight puts the program in the NoonZone, from its next start on.
func (f *Fixture) StayFarFromMidnight() { f.SetVariables("TZ=" + NoonZone) }
