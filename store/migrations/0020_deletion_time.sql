-- When an agent's deletion was ordered. It is NULL for an order from before this column.
ALTER TABLE agents ADD COLUMN deleted_at TIMESTAMP;
ALTER TABLE vacancies ADD COLUMN deleted_at TIMESTAMP;
