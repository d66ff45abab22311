package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"github.com/uptrace/bun"
)

// Compiling a statement costs several times as much as running it, and every message needs the
// same few. So a connection keeps its latest statements compiled.
const maxCompiled, maxCompiledLength = 128, 2000

// A rawStatement has its ids, texts and times as parameters, so its text is the same each time.
// bun writes all values into the text and passes none on, so these reach the connection in the context.
type rawStatement struct {
	query  *bun.RawQuery
	params []driver.NamedValue
}

type paramsKey struct{}

func raw(db bun.IDB, query string, args ...any) (st rawStatement) {
	if query = strings.TrimSpace(query); takesParams(query) {
		args = slices.Clone(args)
		for i, arg := range args {
			if value, ok := asParam(db, arg); ok {
				st.params = append(st.params, driver.NamedValue{Ordinal: len(st.params) + 1, Value: value})
				args[i] = bun.Safe("?" + strconv.Itoa(len(st.params)))
			}
		}
	}
	st.query = db.NewRaw(query, args...)
	return st
}

func takesParams(query string) bool {
	return slices.ContainsFunc([]string{"SELECT", "WITH", "INSERT", "UPDATE", "DELETE"}, func(verb string) bool { return strings.HasPrefix(query, verb) })
}

// asParam returns the value that bun would have written. It leaves to bun whatever that would change or refuse,
// and the named types such as MessageState, which SQLite must see in the text to choose a partial index.
func asParam(db bun.IDB, arg any) (driver.Value, bool) {
	switch arg := arg.(type) {
	case int64:
		return arg, true
	case Tree:
		return int64(arg), true
	case float64:
		return arg, !math.IsNaN(arg) && !math.IsInf(arg, 0)
	case string:
		return arg, utf8.ValidString(arg) && !strings.Contains(arg, "\x00")
	case time.Time:
		return strings.Trim(string(db.Dialect().AppendTime(nil, arg)), "'"), true
	}
	return nil, false
}

func (st rawStatement) Exec(ctx context.Context, dest ...any) (sql.Result, error) {
	return st.query.Exec(context.WithValue(ctx, paramsKey{}, st.params), dest...)
}

func (st rawStatement) Scan(ctx context.Context, dest ...any) error {
	return st.query.Scan(context.WithValue(ctx, paramsKey{}, st.params), dest...)
}

type cachingConnector struct{ driver.Connector }

func (c cachingConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	compiled, err := simplelru.NewLRU(maxCompiled, func(_ string, st compiledStatement) { st.Close() })
	return cachingConn{conn.(sqliteConn), compiled}, err
}

// sqliteConn is what database/sql uses of the driver's connection.
type sqliteConn interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ConnPrepareContext
	driver.ExecerContext
	driver.QueryerContext
	driver.SessionResetter
	driver.Validator
}

type compiledStatement interface {
	driver.Stmt
	driver.StmtExecContext
	driver.StmtQueryContext
}

// A cachingConn needs a query's rows to be closed before the next query, as bun's Scan does.
type cachingConn struct {
	sqliteConn
	compiled *simplelru.LRU[string, compiledStatement]
}

func (c cachingConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	args, keep := paramsOf(ctx, query, args)
	if !keep {
		return c.sqliteConn.QueryContext(ctx, query, args)
	}
	st, err := c.compile(ctx, query)
	if err != nil {
		return nil, err
	}
	return st.QueryContext(ctx, args)
}

func (c cachingConn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	args, keep := paramsOf(ctx, query, args)
	if !keep {
		return c.sqliteConn.ExecContext(ctx, query, args)
	}
	st, err := c.compile(ctx, query)
	if err != nil {
		return nil, err
	}
	return st.ExecContext(ctx, args)
}

// paramsOf returns a statement's parameters, and whether its text is likely to come again.
func paramsOf(ctx context.Context, query string, args []driver.NamedValue) (_ []driver.NamedValue, keep bool) {
	if params, _ := ctx.Value(paramsKey{}).([]driver.NamedValue); params != nil {
		args, keep = params, true
	}
	return args, (keep || strings.HasPrefix(query, "SELECT ")) && len(query) <= maxCompiledLength
}

func (c cachingConn) compile(ctx context.Context, query string) (compiledStatement, error) {
	if st, known := c.compiled.Get(query); known {
		return st, nil
	}
	prepared, err := c.PrepareContext(ctx, query)
	if err != nil {
		return nil, err
	}
	st := prepared.(compiledStatement)
	c.compiled.Add(query, st)
	return st, nil
}

func (c cachingConn) Close() error {
	c.compiled.Purge() // SQLite keeps the file open for as long as a statement is left
	return c.sqliteConn.Close()
}
