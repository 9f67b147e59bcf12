<?xml version="1.0" encoding="UTF-8"?>
<!-- The ANTLR grammar of Oracle's SQL and PL/SQL that Debezium ships. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>com.github.redoload</groupId>
  <artifactId>oracle-grammar</artifactId>
  <version>1</version>
  <packaging>pom</packaging>

  <dependencies>
    <dependency>
      <groupId>io.debezium</groupId>
      <artifactId>debezium-ddl-parser</artifactId>
      <version>3.7.1.Final</version>
    </dependency>
  </dependencies>
</project>
