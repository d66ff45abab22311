package store

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/uptrace/bun"
)

//go:embed migrations/*.sql
var migrationFiles embed.FS

// migrate applies the scripts that the database has not seen. Each commits together with its
// number, so a crash leaves the schema at one version or the next.
func (s *Store) migrate(ctx context.Context, files fs.FS) error {
	scripts, err := fs.Glob(files, "migrations/*.sql")
	if err != nil {
		return err
	}
	var version int
	if err := s.db.QueryRowContext(ctx, "PRAGMA user_version").Scan(&version); err != nil {
		return err
	}
	if version > len(scripts) {
		return fmt.Errorf("the database has format %d and this DisClaw reads up to %d; upgrade DisClaw", version, len(scripts))
	}
	for _, name := range scripts[version:] {
		version++
		if !strings.HasPrefix(path.Base(name), fmt.Sprintf("%04d_", version)) {
			return fmt.Errorf("%s should have the number %d", name, version)
		}
		script, err := fs.ReadFile(files, name)
		if err != nil {
			return err
		}
		err = s.transact(ctx, func(tx bun.Tx) error {
			_, err := tx.Tx.ExecContext(ctx, fmt.Sprintf("%s\nPRAGMA user_version = %d", script, version))
			return err
		})
		if err != nil {
			return fmt.Errorf("apply %s: %w", name, err)
		}
	}
	return nil
}
