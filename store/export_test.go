package store

// Exec runs SQL behind the store's back.
func (db *DB) Exec(statement string) error {
	db.turn.Lock()
	defer db.turn.Unlock()
	return db.exec(statement)
}
