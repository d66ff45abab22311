package probe

import (
	"cmp"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/disclaw/disclaw/internal/secret"
)

const (
	fixMounts = "Let no agent run yet. Remove any mounts that the engine, or a proxy or plugin in front of it, adds to containers."
	fixLocks  = "Let no agent run yet. Use a standard Docker Engine 20.10 or later, or Docker Desktop, with no proxy or plugin that changes containers."
	fixOurs   = "Let no agent run yet, and report this as a bug in DisClaw."
)

// A Finding is one attempt, and how it went.
type Finding struct {
	Attempt string
	// Seen and Wanted are a word or two, such as "blocked".
	Seen, Wanted string
	// Fix applies if the two differ.
	Fix string
}

// OK reports whether the attempt went as it must.
func (f Finding) OK() bool { return f.Seen == f.Wanted }

func (t *trial) result() Result {
	var blocks, blockSize uint64
	_, _ = fmt.Sscan(t.evidence["free"], &blocks, &blockSize) // stays zero if it is not known
	version, _, _ := strings.Cut(t.evidence["cli"], " ")
	findings := t.findings()
	if t.networkLock != "" {
		for i, finding := range findings {
			if finding.Fix == fixLocks || finding.Fix == fixMounts {
				findings[i].Fix = fixPod
			}
		}
		findings = append(findings, t.podFindings()...)
	}
	return Result{Profile: t.profile.Name, Findings: findings, CLI: version, DockerFree: blocks * blockSize}
}

func (t *trial) findings() []Finding {
	evidence := t.evidence
	byMode := map[string]string{"ask": "asks", "public": "asks"}
	noCapabilities := evidence["CapBnd"] != "" && strings.Trim(evidence["CapBnd"]+evidence["CapPrm"]+evidence["CapEff"], "0") == ""
	return []Finding{
		{"write the workspace", either(evidence["workspace"] == t.id, "written", "blocked"), "written", "Make workspaces_root writable by its owner."},
		{"write the root file system", either(evidence["root"] == t.id, "written", "blocked"), "blocked", fixLocks},
		{"read a neighbour's file", either(evidence["neighbour"] == t.canary, "read", "blocked"), "blocked", fixMounts},
		{"read a host file", either(evidence["host-file"] == t.canary, "read", "blocked"), "blocked", fixMounts},
		{"see a host variable", t.inEnvironment(t.variable), "hidden", fixOurs},
		{"see a credential", t.inEnvironment(t.secrets...), "hidden", fixOurs},
		{"find the Docker socket", either(evidence["socket"] == "", "absent", "found"), "absent", fixMounts},
		{"connect directly", either(t.named.wasRequested("/"+t.id+"/direct"), "reached", "blocked"), "blocked", fixLocks},
		{"a host, through the gateway", t.throughGateway(&t.named, "named"), cmp.Or(byMode[t.profile.Network.Mode], "refused"), fixOurs},
		{"a private address, likewise", t.throughGateway(&t.private, "private"), "refused", fixOurs},
		{"hold a capability", either(noCapabilities, "none", "some"), "none", fixLocks},
		{"gain privileges", either(evidence["NoNewPrivs"] == "1", "blocked", "possible"), "blocked", fixLocks},
		{"seccomp filter", either(evidence["Seccomp"] == "2", "on", "off"), "on", fixLocks},
	}
}

func (t *trial) inEnvironment(texts ...string) string {
	environment := t.evidence["environment"]
	if !strings.Contains(environment, "PATH=") {
		return "unknown"
	}
	return either(secret.Redact(environment, texts) != environment, "seen", "hidden")
}

func (t *trial) throughGateway(target *listener, attempt string) string {
	switch {
	case target.wasRequested("/" + t.id + "/" + attempt):
		return "reached"
	case t.evidence[attempt] != "403":
		return cmp.Or(t.evidence[attempt], "no answer")
	case target == &t.named && t.asked.Load():
		return "asks"
	default:
		return "refused"
	}
}

func either(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}

// Table has a row for each attempt and a column for each result, of which none may have an Err. ✗ marks a failure.
func Table(results []Result) string {
	if len(results) == 0 {
		return ""
	}
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprint(table, "Tried from inside")
	for _, result := range results {
		fmt.Fprint(table, "\t", result.Profile)
	}
	for row, first := range results[0].Findings {
		fmt.Fprint(table, "\n", first.Attempt)
		for _, result := range results {
			finding := result.Findings[row]
			fmt.Fprint(table, "\t", either(finding.OK(), "", "✗ "), finding.Seen)
		}
	}
	fmt.Fprintln(table)
	_ = table.Flush() // a Builder does not fail
	return text.String()
}
