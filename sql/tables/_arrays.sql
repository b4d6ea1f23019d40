-- What is fixed when a collection is created: its grid (.npz), and any baseline (.npy).
CREATE TABLE _arrays (
    collection VARCHAR,
    name VARCHAR,
    data BLOB
);
