from evcat.catalog.base import Base


class Reports(Base):
    pass
