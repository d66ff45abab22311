package store

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/uptrace/bun"
)

//go:embed migrations/*.sql
var migrationFiles embed.FS

// migrate applies the scripts that the database has not seen, all or none, so that the release
// before can still open it after a failure. beforeUpgrade is called first, unless the database is new.
func (s *Store) migrate(ctx context.Context, files fs.FS, beforeUpgrade func(context.Context) error) error {
	scripts, err := fs.Glob(files, "migrations/*.sql")
	if err != nil {
		return err
	}
	version, err := one[int](ctx, s.db, "PRAGMA user_version")
	switch {
	case err != nil:
		return err
	case version == len(scripts):
		return nil
	case version > len(scripts) || version < 0:
		return fmt.Errorf("the database has format %d and this DisClaw reads up to %d; upgrade DisClaw", version, len(scripts))
	case version > 0:
		if err := beforeUpgrade(ctx); err != nil {
			return fmt.Errorf("copy the database before its upgrade (it needs as much free space again): %w", err)
		}
	}
	return s.withoutCascades(ctx, func(ctx context.Context, tx bun.Tx) error {
		for _, name := range scripts[version:] {
			version++
			if !strings.HasPrefix(path.Base(name), fmt.Sprintf("%04d_", version)) {
				return fmt.Errorf("%s should have the number %d", name, version)
			}
			script, err := fs.ReadFile(files, name)
			if err != nil {
				return err
			}
			if _, err := tx.Tx.ExecContext(ctx, fmt.Sprintf("%s\nPRAGMA user_version = %d", script, version)); err != nil {
				return fmt.Errorf("apply %s: %w", name, err)
			}
		}
		return checkReferences(ctx, tx)
	})
}

// withoutCascades runs a transaction with foreign keys off. With them, a script that rebuilds a
// table would delete every row that refers to it.
func (s *Store) withoutCascades(ctx context.Context, work func(context.Context, bun.Tx) error) error {
	conn, err := s.db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	if _, err := conn.ExecContext(ctx, "PRAGMA foreign_keys = OFF"); err != nil {
		return err
	}
	failure := conn.RunInTx(ctx, nil, work)
	_, err = conn.ExecContext(ctx, "PRAGMA foreign_keys = ON")
	return errors.Join(failure, err)
}

func checkReferences(ctx context.Context, db bun.IDB) error {
	tables, err := all[string](ctx, db, `SELECT DISTINCT "table" FROM pragma_foreign_key_check`)
	if err != nil || len(tables) == 0 {
		return err
	}
	return fmt.Errorf("rows of %q refer to rows that are missing", tables)
}
