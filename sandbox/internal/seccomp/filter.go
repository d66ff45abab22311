package seccomp

import (
	"bytes"
	_ "embed"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"golang.org/x/net/bpf"
)

// These are from linux/seccomp.h and errno.h.
const (
	offsetNumber    = 0
	offsetArch      = 4
	offsetArguments = 16

	returnKill  = 0x80000000
	returnErrno = 0x00050000
	returnAllow = 0x7fff0000

	errnoRefused = 1  // EPERM
	errnoUnknown = 38 // ENOSYS
)

// architectures has each one's name and its AUDIT_ARCH value. A filter covers both, since a cluster may mix them.
var architectures = []struct {
	name  string
	audit uint32
}{{"amd64", 0xc000003e}, {"arm64", 0xc00000b7}}

// numbersJSON has the numbers of the listed calls, by architecture. golang.org/x/sys, which it is
// generated from, gives a program only those of its own.
//
//go:embed numbers.json
var numbersJSON []byte

// A list has the parts of Docker's format that ours use. Any other part is an error, as it might narrow a rule.
type list struct {
	DefaultAction   string
	DefaultErrnoRet *uint16
	ArchMap         []struct {
		Architecture     string
		SubArchitectures *struct{} // none
	}
	Syscalls []rule
}

type rule struct {
	Names    []string
	Action   string
	ErrnoRet *uint16
	Args     []condition
	Includes struct{ Arches []string }
	Excludes struct{ Arches, Caps []string } // A box has no capability.
}

type condition struct {
	Index           uint8
	Value, ValueTwo uint64
	Op              string
}

var filters sync.Map

// Filter returns the named list as a program for the kernel, which must not be changed.
func Filter(name string) ([]byte, error) {
	if known, ok := filters.Load(name); ok {
		return known.([]byte), nil
	}
	profile, err := Profile(name)
	if err != nil {
		return nil, err
	}
	filter, err := compile(profile)
	if err != nil {
		return nil, fmt.Errorf("compiling the seccomp list %s: %w", name, err)
	}
	filters.Store(name, filter)
	return filter, nil
}

func compile(profile string) ([]byte, error) {
	var l list
	decoder := json.NewDecoder(strings.NewReader(profile))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&l); err != nil {
		return nil, err
	}
	var numbers map[string]map[string]uint32
	if err := json.Unmarshal(numbersJSON, &numbers); err != nil {
		return nil, err
	}
	program := []bpf.Instruction{load(offsetArch)}
	for _, arch := range architectures {
		section, err := l.section(arch.name, numbers[arch.name])
		if err != nil {
			return nil, err
		}
		program = append(program, bpf.JumpIf{Cond: bpf.JumpEqual, Val: arch.audit, SkipTrue: 1}, bpf.Jump{Skip: uint32(len(section))})
		program = append(program, section...)
	}
	raw, err := bpf.Assemble(append(program, bpf.RetConstant{Val: returnKill}))
	if err != nil {
		return nil, err
	}
	var filter bytes.Buffer
	err = binary.Write(&filter, binary.LittleEndian, raw)
	return filter.Bytes(), err
}

// section decides every call of one architecture. The first rule that matches wins.
func (l list) section(arch string, numbers map[string]uint32) ([]bpf.Instruction, error) {
	program := []bpf.Instruction{load(offsetNumber)}
	var highest uint32
	for _, r := range l.Syscalls {
		if r.Includes.Arches != nil && !slices.Contains(r.Includes.Arches, arch) || slices.Contains(r.Excludes.Arches, arch) {
			continue
		}
		body, err := r.body()
		if err != nil {
			return nil, err
		}
		for _, name := range r.Names {
			if number, exists := numbers[name]; exists {
				program = append(append(program, skipUnless(number, len(body))), body...)
				highest = max(highest, number)
			}
		}
	}
	otherwise, err := result(l.DefaultAction, l.DefaultErrnoRet)
	// As under runc, a call that is newer than the list seems not to exist, so that programs fall back
	// on an older one. That covers the calls of x32 too.
	return append(program, bpf.JumpIf{Cond: bpf.JumpGreaterThan, Val: highest, SkipFalse: 1}, bpf.RetConstant{Val: returnErrno | errnoUnknown}, otherwise), err
}

// body returns the rule's result if the arguments match, and otherwise ends with the call's number loaded again.
func (r rule) body() ([]bpf.Instruction, error) {
	action, err := result(r.Action, r.ErrnoRet)
	switch {
	case err != nil || len(r.Args) == 0:
		return []bpf.Instruction{action}, err
	case len(r.Args) > 1 || r.Args[0].Index > 5:
		return nil, fmt.Errorf("the rule for %v must have one condition, on one of six arguments", r.Names)
	}
	c := r.Args[0]
	mask, want := c.Value, c.ValueTwo
	if c.Op == "SCMP_CMP_EQ" {
		mask, want = math.MaxUint64, c.Value
	} else if c.Op != "SCMP_CMP_MASKED_EQ" {
		return nil, fmt.Errorf("the comparison %s is not supported", c.Op)
	}
	low := offsetArguments + 8*uint32(c.Index)
	return []bpf.Instruction{
		load(low), bpf.ALUOpConstant{Op: bpf.ALUOpAnd, Val: uint32(mask)}, skipUnless(uint32(want), 4),
		load(low + 4), bpf.ALUOpConstant{Op: bpf.ALUOpAnd, Val: uint32(mask >> 32)}, skipUnless(uint32(want>>32), 1),
		action,
		load(offsetNumber),
	}, nil
}

func result(action string, errno *uint16) (bpf.Instruction, error) {
	switch {
	case action == "SCMP_ACT_ALLOW":
		return bpf.RetConstant{Val: returnAllow}, nil
	case action != "SCMP_ACT_ERRNO":
		return nil, fmt.Errorf("the action %s is not supported", action)
	case errno == nil:
		return bpf.RetConstant{Val: returnErrno | errnoRefused}, nil
	}
	return bpf.RetConstant{Val: returnErrno | uint32(*errno)}, nil
}

func load(offset uint32) bpf.Instruction { return bpf.LoadAbsolute{Off: offset, Size: 4} }

func skipUnless(value uint32, count int) bpf.Instruction {
	return bpf.JumpIf{Cond: bpf.JumpEqual, Val: value, SkipFalse: uint8(count)}
}
