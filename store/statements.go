package store

import (
	"context"
	"database/sql/driver"
	"strings"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// Compiling a query costs several times as much as running it, and the queue and the outbox
// keep asking the same few. So a connection keeps its latest queries compiled.
const maxCompiled, maxCompiledLength = 128, 2000

type cachingConnector struct{ driver.Connector }

func (c cachingConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	compiled, err := simplelru.NewLRU(maxCompiled, func(_ string, st driver.Stmt) { st.Close() })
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

// A cachingConn needs a query's rows to be closed before the next query, as bun's Scan does.
type cachingConn struct {
	sqliteConn
	compiled *simplelru.LRU[string, driver.Stmt]
}

func (c cachingConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (_ driver.Rows, err error) {
	if !strings.HasPrefix(query, "SELECT ") || len(query) > maxCompiledLength {
		return c.sqliteConn.QueryContext(ctx, query, args)
	}
	st, known := c.compiled.Get(query)
	if !known {
		if st, err = c.PrepareContext(ctx, query); err != nil {
			return nil, err
		}
		c.compiled.Add(query, st)
	}
	return st.(driver.StmtQueryContext).QueryContext(ctx, args)
}

func (c cachingConn) Close() error {
	c.compiled.Purge() // SQLite keeps the file open for as long as a statement is left
	return c.sqliteConn.Close()
}
