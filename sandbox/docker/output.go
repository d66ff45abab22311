package docker

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/disclaw/disclaw/images"
	"github.com/disclaw/disclaw/internal/tail"
)

// followBuild reads a builder's output to its end. A failure comes with its step's last output.
func followBuild(output io.Reader, build images.Build, reportStep func(string)) error {
	f := follower{Build: build, report: reportStep, furthest: -1, current: new(stepOutput), vertexes: map[string]*stepOutput{}}
	for decoder := json.NewDecoder(output); ; {
		var message struct {
			Stream, ID  string
			Aux         json.RawMessage
			ErrorDetail *struct{ Message string }
		}
		if err := decoder.Decode(&message); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		var trace []byte
		switch {
		case message.ErrorDetail != nil:
			return f.current.failure(message.ErrorDetail.Message)
		case message.ID == "moby.buildkit.trace" && json.Unmarshal(message.Aux, &trace) == nil:
			f.readTrace(trace)
		case message.Stream != "":
			f.readText(message.Stream)
		}
	}
}

type follower struct {
	images.Build
	report   func(string)
	furthest int         // an index into Steps
	current  *stepOutput // what a failure is blamed on

	vertexes map[string]*stepOutput // BuildKit's instructions, by digest
	failed   bool
}

type stepOutput struct {
	step   string
	recent tail.Buffer
}

func (s *stepOutput) failure(message string) error {
	last := s.recent.String()
	if s.recent.Cut { // The first word was cut, and may be the end of a password.
		_, last, _ = strings.Cut(last, " ")
	}
	return errors.New(strings.Trim(fmt.Sprintf("%s: %s\n%s", s.step, message, last), ": \n"))
}

// reach returns an instruction's step. BuildKit runs stages side by side, so only the furthest is reported.
func (f *follower) reach(instruction int) string {
	if instruction < 0 || instruction >= len(f.Steps) {
		return ""
	}
	step := f.Steps[instruction]
	if instruction > f.furthest && (f.furthest < 0 || f.Steps[f.furthest] != step) {
		f.report(step)
	}
	f.furthest = max(f.furthest, instruction)
	return step
}

// readText is for the classic builder, which counts through the whole file, and for Podman.
func (f *follower) readText(text string) {
	var stage, n, total int
	instruction := -1
	if _, err := fmt.Sscanf(text, "Step %d/%d :", &n, &total); err == nil {
		instruction = n - 1
	} else if _, err := fmt.Sscanf(text, "[%d/%d] STEP %d/", &stage, &total, &n); err == nil && stage >= 1 && stage <= len(f.Stages) {
		instruction = f.Stages[stage-1].First + n - 1
	}
	if step := f.reach(instruction); step != "" && step != f.current.step {
		f.current = &stepOutput{step: step}
	}
	_, _ = f.current.recent.Write([]byte(text))
}

// The numbers of the fields in BuildKit's StatusResponse, Vertex and VertexLog. Its own types would
// bring gRPC with them.
const (
	statusVertex, statusLog                              = 1, 3
	vertexDigest, vertexName, vertexStarted, vertexError = 1, 3, 5, 7
	logVertex, logText                                   = 1, 4
)

func (f *follower) readTrace(trace []byte) {
	status := decode(trace)
	for _, encoded := range status[statusVertex] {
		vertex := decode(encoded)
		output := f.vertex(vertex.text(vertexDigest))
		if len(vertex[vertexStarted]) > 0 {
			output.step = f.reach(f.instructionOf(vertex.text(vertexName)))
		}
		// One failure cancels whatever else is running.
		if why := vertex.text(vertexError); why != "" && !f.failed && !strings.HasSuffix(why, "context canceled") {
			f.current, f.failed = output, true
		}
	}
	for _, encoded := range status[statusLog] {
		log := decode(encoded)
		_, _ = io.WriteString(&f.vertex(log.text(logVertex)).recent, log.text(logText))
	}
}

func (f *follower) vertex(digest string) *stepOutput {
	if f.vertexes[digest] == nil {
		f.vertexes[digest] = new(stepOutput)
	}
	return f.vertexes[digest]
}

var vertexPlace = regexp.MustCompile(`^\[(\S+) +(\d+)/(\d+)\] `)

// instructionOf counts from the stage's end, since BuildKit counts a FROM only if it names an image.
// It returns -1 for a FROM, and for BuildKit's own work.
func (f *follower) instructionOf(name string) int {
	match := vertexPlace.FindStringSubmatch(name)
	if match == nil {
		return -1
	}
	at := slices.IndexFunc(f.Stages, func(stage images.Stage) bool { return stage.Name == match[1] })
	n, _ := strconv.Atoi(match[2])
	total, _ := strconv.Atoi(match[3])
	if at < 0 || n > total || total-n >= len(f.Stages[at].Layers) {
		return -1
	}
	layers := f.Stages[at].Layers
	return layers[len(layers)-1-(total-n)]
}

// fields are the texts and nested messages of a protocol buffer.
type fields map[protowire.Number][][]byte

// decode stops at the first damaged field.
func decode(message []byte) fields {
	found := fields{}
	for len(message) > 0 {
		number, kind, size := protowire.ConsumeField(message)
		if size < 0 {
			break
		}
		if kind == protowire.BytesType {
			_, _, tag := protowire.ConsumeTag(message)
			value, _ := protowire.ConsumeBytes(message[tag:])
			found[number] = append(found[number], value)
		}
		message = message[size:]
	}
	return found
}

func (f fields) text(number protowire.Number) string {
	if len(f[number]) == 0 {
		return ""
	}
	return string(f[number][0])
}
