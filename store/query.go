package store

import (
	"context"
	"database/sql"
	"errors"

	"github.com/uptrace/bun"
)

// all returns the rows of a query.
func all[T any](ctx context.Context, db bun.IDB, query string, args ...any) (rows []T, err error) {
	err = raw(db, query, args...).Scan(ctx, &rows)
	return rows, err
}

// one returns the first row of a query, or ErrNotFound.
func one[T any](ctx context.Context, db bun.IDB, query string, args ...any) (row T, err error) {
	if err = raw(db, query, args...).Scan(ctx, &row); errors.Is(err, sql.ErrNoRows) {
		err = ErrNotFound
	}
	return row, err
}

// orZero takes the results of one, and lets the zero value stand for a missing row.
func orZero[T any](row T, err error) (T, error) {
	if errors.Is(err, ErrNotFound) {
		err = nil
	}
	return row, err
}

// A statement changes rows.
type statement interface {
	Exec(ctx context.Context, dest ...any) (sql.Result, error)
}

func run(ctx context.Context, st statement) error {
	_, err := st.Exec(ctx)
	return err
}

func (s *Store) exec(ctx context.Context, query string, args ...any) error {
	return run(ctx, raw(s.db, query, args...))
}

// count runs a statement and returns how many rows it changed.
func count(ctx context.Context, st statement) (int64, error) {
	result, err := st.Exec(ctx)
	if errors.Is(err, sql.ErrNoRows) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// mustChange runs a statement, and returns the error otherwise if that changed no row.
func mustChange(ctx context.Context, st statement, otherwise error) error {
	if rows, err := count(ctx, st); err != nil || rows > 0 {
		return err
	}
	return otherwise
}

// A transaction keeps its first error, as a bufio.Writer does. After that it runs nothing more, and is rolled back.
type transaction struct {
	bun.Tx
	ctx context.Context
	err error
}

// transact runs work in a transaction. With one connection, work must use tx and never s.db.
func (s *Store) transact(ctx context.Context, work func(tx *transaction)) error {
	return s.db.RunInTx(ctx, nil, func(ctx context.Context, begun bun.Tx) error {
		tx := &transaction{Tx: begun, ctx: ctx}
		work(tx)
		return tx.err
	})
}

// run reports whether the statement changed a row.
func (tx *transaction) run(st statement) bool {
	var rows int64
	if tx.err == nil {
		rows, tx.err = count(tx.ctx, st)
	}
	return rows > 0
}

func (tx *transaction) exec(query string, args ...any) bool { return tx.run(raw(tx, query, args...)) }

func (tx *transaction) mustChange(st statement, otherwise error) {
	if !tx.run(st) && tx.err == nil {
		tx.err = otherwise
	}
}

// scan reports whether it could read a query's result. A missing row is ErrNotFound, unless into is a slice.
func (tx *transaction) scan(into any, query string, args ...any) bool {
	if tx.err == nil {
		if tx.err = raw(tx, query, args...).Scan(tx.ctx, into); errors.Is(tx.err, sql.ErrNoRows) {
			tx.err = ErrNotFound
		}
	}
	return tx.err == nil
}
