package gitstate

import (
	"archive/tar"
	"bytes"
	"cmp"
	_ "embed"
	"fmt"
	"path"
	"strings"
	"time"
)

var (
	//go:embed scripts/prelude.sh
	prelude string
	//go:embed scripts/check.sh
	checkScript string
	//go:embed scripts/apply.sh
	applyScript string
)

// A Runner runs a command in a box, in the workspace's top folder, and returns its standard output.
type Runner func(command []string, input []byte) (output []byte, err error)

// A stepInput takes the files that a script reads for one step. Names from a repository reach the
// script only as the contents of these, never as its text.
type stepInput struct {
	at      int
	archive *tar.Writer
}

// file ignores errors, since the archive is in memory and the names come from a file system.
func (in stepInput) file(name string, data []byte) {
	_ = in.archive.WriteHeader(&tar.Header{Name: fmt.Sprintf("%d/%s", in.at, name), Size: int64(len(data)), Mode: 0o644, ModTime: time.Unix(1, 0)})
	_, _ = in.archive.Write(data)
}

func (in stepInput) lines(name string, lines []string) {
	in.file(name, []byte(strings.Join(append(lines[:len(lines):len(lines)], ""), "\n")))
}

// runScript calls add for each step that resets something. It starts no box if no step has work to do.
func (u *Undo) runScript(run Runner, script string, add func(*step, stepInput)) ([]byte, error) {
	var input bytes.Buffer
	archive := tar.NewWriter(&input)
	for at, s := range u.steps {
		in := stepInput{at, archive}
		switch {
		case s.moveFrom != "":
			in.file("from", []byte("./"+s.moveFrom))
			in.file("to", []byte("./"+s.moveTo))
		case s.resets():
			in.file("dir", []byte("./"+s.Now.Dir))
			in.file("common", []byte("./"+s.Now.CommonDir))
			add(s, in)
		}
	}
	if input.Len() == 0 {
		return nil, nil
	}
	if err := archive.Close(); err != nil {
		return nil, err
	}
	return run([]string{"sh", "-c", prelude + script}, input.Bytes())
}

// Apply takes the repositories back, and touches no working file. A failure may leave it partly done.
func (u *Undo) Apply(run Runner) error {
	// Linked worktrees share their refs, and each has a step that names them.
	done := map[[2]string]bool{}
	_, err := u.runScript(run, applyScript, func(s *step, in stepInput) {
		var keep, remove, update []string
		for _, ref := range s.refs {
			if done[[2]string{s.Now.CommonDir, ref}] {
				continue
			}
			done[[2]string{s.Now.CommonDir, ref}] = true
			for i, id := range s.Now.objects(ref) {
				name := u.backupRefs + strings.TrimPrefix(ref, "refs")
				if ref == stashRef {
					name += fmt.Sprint("-", i)
				}
				keep = append(keep, "update "+name+" "+id)
			}
			// With the old value, git refuses if somebody has moved the ref in the meantime.
			if have, want := s.Now.Refs[ref], s.Before.Refs[ref]; want == "" {
				remove = append(remove, "delete "+ref+" "+have)
			} else {
				update = append(update, "update "+ref+" "+want+" "+cmp.Or(have, strings.Repeat("0", len(want))))
			}
			if ref == stashRef && s.Before.StashLog != nil {
				in.file("stash", s.Before.StashLog)
			}
		}
		if s.checkout && s.Now.isDetached() {
			keep = append(keep, fmt.Sprintf("update %s/detached-%d %s", u.backupRefs, in.at, s.Now.Head))
		}
		in.lines("keep", keep)
		in.lines("remove", remove)
		in.lines("update", update)
		in.file("locks", []byte(strings.Join(s.Now.Locks, "\x00")))
		if s.checkout {
			s.addCheckout(in, fmt.Sprintf("%s/staged-%d", u.backupRefs, in.at))
		}
	})
	return err
}

func (s *step) addCheckout(in stepInput, stagedRef string) {
	in.file("head", []byte(s.Before.Head))
	in.lines("staged", s.Now.stagedOnlyHere(s.Before))
	in.file("staged-ref", []byte(stagedRef))
	switch {
	case s.newIndex:
		in.file("tree", []byte(cmp.Or(s.Before.commit(), "--empty")))
	case s.Before.Index != nil:
		in.file("index", s.Before.Index)
	}
	in.lines("operation-files", operationFiles)
	for _, name := range allKeys(s.Before.Operation) {
		in.file(path.Join("operation", name), s.Before.Operation[name])
	}
}
