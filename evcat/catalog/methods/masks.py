from evcat.catalog.base import Base


class Masks(Base):
    pass
