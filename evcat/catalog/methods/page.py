from evcat.catalog.base import Base


class Page(Base):
    pass
