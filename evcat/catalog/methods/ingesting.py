from evcat.catalog.base import Base


class Ingesting(Base):
    pass
