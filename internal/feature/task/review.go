package task

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"github.com/disclaw/disclaw/internal/diff"
	"github.com/disclaw/disclaw/internal/feature/checkpoint/snapshot"
	"github.com/disclaw/disclaw/internal/notice"
	"github.com/disclaw/disclaw/internal/workspace"
	"github.com/disclaw/disclaw/orchestrator"
	"github.com/disclaw/disclaw/store"
)

const (
	maxReviewedFiles = 100_000

	errUnlinked = orchestrator.Problem("The task's folder is no longer a worktree of its repository, so git cannot say what it changed.")
	errUnseen   = orchestrator.Problem("Not merged: the task has changed since its review was shown. Review it again.")
)

var (
	gitModes   = map[string]string{"100644": diff.Regular, "100755": diff.Executable, "120000": diff.Link, "160000": diff.Submodule}
	gitChanges = map[byte]string{'A': diff.Added, 'D': diff.Deleted, 'M': diff.Changed, 'T': diff.Changed, 'R': diff.Renamed}
)

// Review returns what Merge would bring: the task's commits and uncommitted work, against the last commit that it
// shares with the agent's own tree. It only reads, so it does not wait for a turn at work.
func (s *Service) Review(ctx context.Context, agent store.Agent, task store.Task) (diff.Set, error) {
	switch {
	case task.State == store.TaskEnded:
		return diff.Set{}, nil
	case task.Branch == "":
		return s.reviewFolder(ctx, agent, task)
	case !s.hasRepository(agent, task):
		if task.State == store.TaskPreparing {
			return diff.Set{}, nil
		}
		return diff.Set{}, errUnlinked
	}
	output, err := s.runScript(ctx, agent, task, "review", strconv.Itoa(diff.SmallPatchBytes), strconv.Itoa(diff.MaxPatchBytes), strconv.Itoa(diff.MaxSetBytes))
	if err != nil {
		return diff.Set{}, err
	} else if string(output) == "unlinked .\n" {
		return diff.Set{}, errUnlinked
	}
	return readReview(string(output)), nil
}

// ReviewButtons are a task's buttons, with a Merge that takes only the given version of its review.
func ReviewButtons(task store.Task, version string) []store.Button {
	if task.State == store.TaskEnded {
		return nil
	}
	made := buttons(task)
	if version == "" {
		return made[1:]
	}
	made[0].Action += "::" + version
	return made
}

// checkSeen refuses a merge of anything but the version that was reviewed. One that a crash cut off may have nothing left to bring.
func (s *Service) checkSeen(ctx context.Context, run *orchestrator.Run) error {
	_, seen := mergeTerms(run)
	if seen == "" {
		return nil
	}
	now, err := s.Review(ctx, run.Agent, run.Task)
	if err == nil && now.Version != seen && (run.Message.Attempts <= 1 || len(now.Files) > 0) {
		return errUnseen
	}
	return err
}

// mergeTerms reads what a Merge button had after the task's id.
func mergeTerms(run *orchestrator.Run) (consent, seen string) {
	consent, seen, _ = strings.Cut(run.Message.Target, ":")
	return consent, seen
}

func versionOf(state string) string { return fmt.Sprintf("%.12x", sha256.Sum256([]byte(state))) }

// reviewFolder lists the files of a task that has no repository. They are all new.
func (s *Service) reviewFolder(ctx context.Context, agent store.Agent, task store.Task) (set diff.Set, err error) {
	infos := map[string]fs.FileInfo{}
	var names []string
	err = s.opts.Workspaces.Scan(ctx, agent.Name, workspace.Scan{
		Top: task.Folder(), MaxEntries: maxReviewedFiles,
		Enter: func(name string) bool { return !snapshot.IsCacheFolder(name) },
		Visit: func(name string, info fs.FileInfo) { names, infos[name] = append(names, name), info },
	})
	if errors.Is(err, workspace.ErrTooManyFiles) {
		return set, notice.New("The task has over %d files, too many to review.", maxReviewedFiles)
	} else if err != nil {
		return set, err
	}
	slices.Sort(names)
	var state strings.Builder
	for _, name := range names {
		if ctx.Err() != nil {
			return set, ctx.Err()
		}
		info, file := infos[name], diff.File{Path: snapshot.InTree(name), Change: diff.Added, Mode: diff.Regular}
		if info.Mode()&0o100 != 0 {
			file.Mode = diff.Executable
		}
		if data, err := s.opts.Workspaces.ReadFile(agent.Name, name, diff.MaxSetBytes); err == nil {
			file.Compare(nil, data)
			fmt.Fprintf(&state, "%q %s %x\n", name, file.Mode, sha256.Sum256(data))
		} else {
			if file.Omitted = diff.Unreadable; info.Size() > diff.MaxSetBytes {
				file.Omitted = diff.TooLarge
			}
			fmt.Fprintf(&state, "%q %d %d\n", name, info.Size(), info.ModTime().UnixNano())
		}
		set.Add(file)
	}
	set.Version = versionOf(state.String())
	return set, nil
}

// readReview reads the output of the script's review. It is untrusted, so a field may be missing.
func readReview(output string) (set diff.Set) {
	next := func() (field string) {
		field, output, _ = strings.Cut(output, "\x00")
		return field
	}
	set.Version = versionOf(next())
	var files []diff.File
	var blobs [][2]string
	for strings.HasPrefix(output, ":") {
		fields := strings.Fields(next()[1:])
		if len(fields) != 5 {
			break
		}
		file := diff.File{Path: next(), Change: gitChanges[fields[4][0]], OldMode: gitModes[fields[0]], Mode: gitModes[fields[1]]}
		if file.Change == diff.Renamed {
			file.OldPath, file.Path = file.Path, next()
		}
		files, blobs = append(files, file), append(blobs, [2]string{fields[2], fields[3]})
	}
	for i := range files {
		if _, err := fmt.Sscanf(next(), "%d\t%d", &files[i].Added, &files[i].Removed); err != nil {
			files[i].Omitted = diff.Binary
		}
		if files[i].Change == diff.Renamed {
			next()
			next()
		}
	}
	patches := patchesByBlobs(output)
	for i, file := range files {
		before, after, none := blobs[i][0], blobs[i][1], strings.Repeat("0", len(blobs[i][0]))
		if file.Patch = patches[before+".."+after]; file.Patch == "" && file.OldMode != file.Mode {
			// Git shows a file that became a link as deleted and added.
			if removed, added := patches[before+".."+none], patches[none+".."+after]; removed != "" && added != "" {
				file.Patch = removed + added
			}
		}
		if file.Patch == "" && file.Added+file.Removed > 0 {
			file.Omitted = diff.TooLarge
		}
		set.Add(file)
	}
	return set
}

// patchesByBlobs goes by the ids of each file's two sides, which need no unquoting as paths would.
func patchesByBlobs(patch string) map[string]string {
	patches := map[string]string{}
	for rest := patch; rest != ""; {
		end := strings.Index(rest, "\ndiff --git ") + 1
		if end == 0 {
			end = len(rest)
		}
		section := rest[:end]
		rest = rest[end:]
		if at := strings.Index(section, "\n@@ "); at >= 0 {
			_, index, _ := strings.Cut(section[:at], "\nindex ")
			patches[index[:strings.IndexAny(index+" ", " \n")]] = section[at+1:]
		}
	}
	return patches
}
