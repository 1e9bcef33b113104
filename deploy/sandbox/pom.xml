<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.turboprop</groupId>
    <artifactId>turboprop</artifactId>
    <version>0.1.0</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>
  <artifactId>sandbox</artifactId>
  <description>The turboprop command: all three services in one JVM</description>

  <dependencies>
    <dependency>
      <groupId>io.turboprop</groupId>
      <artifactId>admin-service</artifactId>
    </dependency>
    <dependency>
      <groupId>io.turboprop</groupId>
      <artifactId>propeller-service</artifactId>
    </dependency>
    <dependency>
      <groupId>io.turboprop</groupId>
      <artifactId>agent-gateway</artifactId>
    </dependency>
    <dependency>
      <groupId>io.turboprop</groupId>
      <artifactId>embedded</artifactId>
    </dependency>
    <dependency>
      <groupId>info.picocli</groupId>
      <artifactId>picocli</artifactId>
    </dependency>
    <dependency>
      <groupId>com.tngtech.archunit</groupId>
      <artifactId>archunit-junit6</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <groupId>io.quarkus</groupId>
        <artifactId>quarkus-maven-plugin</artifactId>
        <executions>
          <execution>
            <goals>
              <goal>build</goal>
            </goals>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
