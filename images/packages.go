package images

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const (
	// MaxAdded is how many packages one agent can be given.
	MaxAdded = 30
	// MaxAddedMB bounds their size once installed, with all that they depend on.
	MaxAddedMB = 2048
)

// addedName is a name and nothing else: apt reads a trailing - or + as an order.
var addedName = regexp.MustCompile(`^[a-z0-9][a-z0-9.+-]{0,78}[a-z0-9]$`)

// IsPackageName reports whether a name may be in Recipe.Added.
func IsPackageName(name string) bool { return addedName.MatchString(name) }

func checkAdded(names []string) error {
	if len(names) > MaxAdded {
		return fmt.Errorf("%d packages are added, and the limit is %d", len(names), MaxAdded)
	}
	if at := slices.IndexFunc(names, func(name string) bool { return !IsPackageName(name) }); at >= 0 {
		return fmt.Errorf("%q is not a Debian package's name", names[at])
	}
	return nil
}

// installAdded takes the names as its arguments. Without Pattern-Only, apt would read an unknown
// name with a dot or a plus in it as a regular expression.
var installAdded = fmt.Sprintf(`export DEBIAN_FRONTEND=noninteractive
install='apt-get install -y --no-install-recommends --no-remove -o APT::Cmd::Pattern-Only=true'
apt-get update --error-on=any
plan=$($install --simulate -- "$@")
mb=$(echo "$plan" | awk '/^Inst /{print $2}' | xargs -r apt-cache show --no-all-versions | awk '/^Installed-Size:/{kb+=$2} END{print int(kb/1024)}')
if [ "$mb" -gt %[1]d ]; then echo "E: With what they depend on, these packages take $mb MB, and the limit is %[1]d MB."; exit 1; fi
$install -- "$@"
rm -rf /var/lib/apt/lists/*`, MaxAddedMB)

var (
	colour   = regexp.MustCompile("\x1b\\[[0-9;]*m")
	aptError = regexp.MustCompile(`(?m)^E: (.+)`)
)

// AptErrors returns apt's error lines from the text of a failed build, or "" if there are none.
func AptErrors(output string) string {
	var lines []string
	for _, match := range aptError.FindAllStringSubmatch(colour.ReplaceAllString(output, ""), -1) {
		lines = append(lines, strings.TrimSpace(match[1]))
	}
	return strings.Join(lines, "\n")
}
