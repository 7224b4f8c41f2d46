<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>clintemp</groupId>
  <artifactId>ctakes-peer</artifactId>
  <version>1</version>
  <dependencyManagement>
    <dependencies>
      <!-- cTAKES's own choice of versions. Without it, Maven takes an OpenNLP that is too old. -->
      <dependency>
        <groupId>org.apache.ctakes</groupId>
        <artifactId>ctakes</artifactId>
        <version>5.1.0</version>
        <type>pom</type>
        <scope>import</scope>
      </dependency>
    </dependencies>
  </dependencyManagement>
  <dependencies>
    <!-- It brings the tagger, chunker, parsers, assertion classifiers and all their models. -->
    <dependency>
      <groupId>org.apache.ctakes</groupId>
      <artifactId>ctakes-temporal</artifactId>
      <version>5.1.0</version>
      <exclusions>
        <!-- Lexical variants, which the default temporal pipeline does not run. -->
        <exclusion>
          <groupId>org.apache.ctakes</groupId>
          <artifactId>ctakes-lvg</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
  </dependencies>
</project>
