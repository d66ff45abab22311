package setup

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/term"

	"github.com/disclaw/disclaw/internal/secret"
	"github.com/disclaw/disclaw/internal/textfile"
)

const maxLineBytes = 4096

// The most characters that a terminal accepts, and shows, for each kind of answer. The limit keeps
// most of a secret off the screen if it is pasted at the wrong question.
const (
	hidden       = 0
	wordLength   = 3
	amountLength = 12
	zoneLength   = 32
)

var errNoAnswer = errors.New("the input ended before the questions did; what was checked is saved, so run setup again to go on")

// A console asks a person questions. Nothing that it prints holds a secret that it has seen.
type console struct {
	out io.Writer
	// terminal is nil when the answers come from piped instead.
	terminal *terminal
	piped    *bufio.Scanner
	secrets  []string
}

// openConsole calls stop when the person presses Ctrl-C or Ctrl-D.
func openConsole(in io.Reader, out io.Writer, stop func()) (*console, error) {
	if file, ok := in.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		terminal, err := openTerminal(file, out, stop)
		return &console{out: out, terminal: terminal}, err
	}
	piped := bufio.NewScanner(in)
	piped.Buffer(nil, maxLineBytes)
	return &console{out: out, piped: piped}, nil
}

// close leaves the console able to print. It may be repeated.
func (c *console) close() {
	if c.terminal != nil {
		c.terminal.restore()
		c.terminal = nil
	}
}

func (c *console) hide(secrets ...string) { c.secrets = append(c.secrets, secrets...) }

func (c *console) say(format string, args ...any) {
	text := secret.Redact(fmt.Sprintf(format, args...)+"\n", c.secrets)
	if c.terminal != nil {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	fmt.Fprint(c.out, text)
}

func (c *console) heading(title string) { c.say("\n%s\n%s", title, strings.Repeat("-", len(title))) }

func (c *console) success(format string, args ...any) { c.status("✓", fmt.Sprintf(format, args...)) }

func (c *console) warn(format string, args ...any) { c.status("!", fmt.Sprintf(format, args...)) }

func (c *console) failure(format string, args ...any) { c.status("✗", fmt.Sprintf(format, args...)) }

func (c *console) status(sign, text string) {
	c.say("%s %s", sign, strings.ReplaceAll(text, "\n", "\n  "))
}

func (c *console) readLine(ctx context.Context, prompt string, shown int) (string, error) {
	if ctx.Err() != nil {
		return "", errNoAnswer
	}
	if c.terminal != nil {
		return c.terminal.readLine(ctx, prompt, shown)
	}
	fmt.Fprint(c.out, prompt)
	scanned := make(chan bool, 1)
	go func() { scanned <- c.piped.Scan() }() // A read cannot be cancelled, only left behind.
	select {
	case <-ctx.Done():
		return "", errNoAnswer
	case ok := <-scanned:
		if errors.Is(c.piped.Err(), bufio.ErrTooLong) {
			return "", fmt.Errorf("a line of the input is longer than %d bytes; give one answer on each line", maxLineBytes)
		} else if !ok {
			return "", cmp.Or(c.piped.Err(), errNoAnswer)
		}
	}
	fmt.Fprintln(c.out)
	return c.piped.Text(), nil
}

// ask repeats a question until check has no problem with the answer. An empty answer stands for preset.
func (c *console) ask(ctx context.Context, question, preset string, shown int, check func(answer string) (ok bool, problem string)) error {
	for {
		line, err := c.readLine(ctx, fmt.Sprintf("%s [%s]: ", question, preset), shown)
		if err != nil {
			return err
		}
		if ok, problem := check(cmp.Or(cleanAnswer(line), preset)); ok {
			return nil
		} else if problem != "" {
			c.failure("%s", problem)
		}
	}
}

// askSecret repeats a question until the answer is empty or valid, and shows problem for any other.
func (c *console) askSecret(ctx context.Context, question string, valid func(string) bool, problem string) (string, error) {
	if c.terminal != nil {
		question += " (stays hidden)"
	}
	for {
		line, err := c.readLine(ctx, question+": ", hidden)
		pasted := secretIn(line)
		if err != nil || pasted == "" {
			return "", err
		}
		if len(pasted) > 1000 || !plausibleSecret.MatchString(pasted) {
			c.failure("That holds characters that no token has, or more than 1,000. Copy it again.")
			continue
		}
		c.hide(pasted)
		if valid(pasted) {
			return pasted, nil
		}
		c.failure("%s", problem)
	}
}

func (c *console) awaitFix(ctx context.Context, fault error) error {
	c.failure("%v", fault)
	_, err := c.readLine(ctx, "Press Enter to check again. ", hidden)
	return err
}

func (c *console) confirm(ctx context.Context, question string) (yes bool, err error) {
	err = c.ask(ctx, question, "yes", wordLength, func(answer string) (bool, string) {
		answer = strings.ToLower(answer)
		yes = answer == "y" || answer == "yes"
		return yes || answer == "n" || answer == "no", "Type yes or no."
	})
	return yes, err
}

// choose returns an index. preset is the one for an empty answer.
func (c *console) choose(ctx context.Context, preset int, choices ...string) (int, error) {
	for i, choice := range choices {
		c.say("  %d. %s", i+1, choice)
	}
	var n int
	err := c.ask(ctx, "Which number?", strconv.Itoa(preset+1), wordLength, func(answer string) (bool, string) {
		n, _ = strconv.Atoi(strings.TrimSuffix(answer, ".")) // 0 for what is no number
		return n >= 1 && n <= len(choices), fmt.Sprintf("Type a number from 1 to %d.", len(choices))
	})
	return n - 1, err
}

var (
	// invisible covers byte order marks, which PowerShell pipes, and what web pages put into copied text.
	invisible = regexp.MustCompile(`\pC`)
	// label is what gets copied along from a settings file or a header.
	label = regexp.MustCompile(`^(?:(?:export\s+|\$env:)?[A-Z_]+_(?:TOKEN|KEY|ID)\s*=|(?i:Bot|Bearer)\s)`)
	// plausibleSecret is also safe without quotes in .env, for Compose as for us, and as input to a terminal.
	plausibleSecret = regexp.MustCompile(`^[\w.~+/=:#-]+$`)
)

func cleanAnswer(answer string) string {
	return textfile.Unquote(invisible.ReplaceAllString(answer, ""))
}

func secretIn(pasted string) string {
	secret := cleanAnswer(pasted)
	for label.MatchString(secret) {
		secret = cleanAnswer(label.ReplaceAllString(secret, ""))
	}
	return strings.Join(strings.Fields(secret), "") // A token copied from a narrow window has gaps.
}
