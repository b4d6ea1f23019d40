from evcat.catalog.base import Base


class Advecting(Base):
    pass
