# The package's own image, which holds only its files.
FROM scratch
COPY package /package
