-- Each message's words, as package fulltext splits them. The table keeps its own copy of them, since
-- secure-delete needs that to take a deleted row's words out of the index.
CREATE VIRTUAL TABLE message_index USING fts5(words, tokenize = 'ascii', columnsize = 0);
INSERT INTO message_index (message_index, rank) VALUES ('secure-delete', 1);

-- A message is either here or in the index. Those of earlier versions are indexed once DisClaw runs.
CREATE TABLE unindexed (id INTEGER PRIMARY KEY REFERENCES messages ON DELETE CASCADE);
INSERT INTO unindexed SELECT id FROM messages;

CREATE TRIGGER index_new_message AFTER INSERT ON messages BEGIN
    INSERT INTO unindexed VALUES (new.id);
END;

-- The end of each run sets `answer`, in the transaction that stores its last words.
CREATE TRIGGER index_changed_message AFTER UPDATE OF text, parts, answer ON messages
WHEN new.id NOT IN (SELECT id FROM unindexed) BEGIN
    DELETE FROM message_index WHERE rowid = new.id;
    INSERT INTO unindexed VALUES (new.id);
END;

CREATE TRIGGER unindex_deleted_message AFTER DELETE ON messages BEGIN
    DELETE FROM message_index WHERE rowid = old.id;
END;
